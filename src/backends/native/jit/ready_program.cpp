// A program compiled in advance in each of its widths, and a way to it that allocates nothing.

#include "dispatch/ready_program.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "backends/native/instruction_set.hpp"
#include "backends/native/jit/executable.hpp"
#include "backends/native/runtime/thread_pool.hpp"
#include "backends/native/runtime/transfer.hpp"
#include "core/long_call.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"

namespace corewise::detail::native {
namespace {

/// From here on, several vectors at a time pay for the lanes that the last ones leave idle.
constexpr std::int64_t many_items = 48;
/// In items, between two checkpoints.
constexpr std::int64_t longest_batch = 4096;

bool has_bit(std::uint32_t bits, std::size_t place) { return (bits >> place & 1U) != 0; }

/// An operand's core as the program wants it: row-major, with no gaps.
struct PackedCore {
  explicit PackedCore(const Layout& layout)
      : elements(element_count(layout.core_shape)),
        bytes(elements * itemsize(layout.dtype)),
        strides(row_major_strides(layout.core_shape, layout.dtype)),
        transfer(layout.dtype, layout.dtype) {}

  /// Copies the first `count` of the items into a buffer, or with `is_input` false out of it.
  void move(const Items& items, std::byte* buffer, std::int64_t count, bool has_gaps,
            bool is_input) const {
    for (std::int64_t i = 0; i < count && bytes != 0; ++i) {
      std::byte* const home = items.data + (i * items.step);
      std::byte* const packed = buffer + (i * bytes);
      if (!has_gaps) {
        std::copy_n(is_input ? home : packed, bytes, is_input ? packed : home);
      } else if (is_input) {
        transfer(home, items.strides, packed, strides.data(), items.shape, items.rank);
      } else {
        transfer(packed, strides.data(), home, items.strides, items.shape, items.rank);
      }
    }
  }

  std::int64_t elements;
  std::int64_t bytes;
  Dims strides;
  Transfer transfer;
};

/// The program in one placement.
struct Form {
  Form(const std::shared_ptr<const ir::Program>& program, const Placement& placement,
       std::span<const PackedCore> cores)
      : code(std::make_unique<Executable>(program, placement)), shared(placement.shared) {
    for (std::size_t i = 0; i < cores.size(); ++i) {
      if (placement.home_of(i) != Home::lanes || cores[i].elements <= 1) continue;
      transposed |= 1U << i;
      if (cores[i].strides.size() <= 2) takes_gaps |= 1U << i;
    }
  }

  /// A bit for each operand that the code cannot use where it lies.
  std::uint32_t buffered(const ReadyCall& call) const {
    return (call.in_place & ~transposed) | (call.with_gaps & ~takes_gaps);
  }

  std::unique_ptr<Executable> code;
  // A bit for each operand.
  std::uint32_t shared;
  std::uint32_t transposed = 0;
  std::uint32_t takes_gaps = 0;
};

class HostProgram final : public ReadyProgram {
 public:
  HostProgram(const std::shared_ptr<const ir::Program>& program, const Geometry& example,
              bool threaded)
      : inputs_(example.inputs),
        threaded_(threaded),
        cores_(example.layouts.begin(), example.layouts.end()) {
    Placement placement = placement_without_setup(*program, example);
    const Placement alone{.in_items = ~0U >> (32 - cores_.size()),
                          .width = Placement::Width::one_item};
    forms_.emplace_back(program, alone, cores_);
    for (const auto width : {Placement::Width::one_vector, placement.width}) {
      placement.width = width;
      forms_.emplace_back(program, placement, cores_);
    }
    const LongCall long_call;
    const auto is_settled = [](const Form& form) { return form.code->hasten(); };
    while (std::ranges::count_if(forms_, is_settled) != std::ssize(forms_)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      checkpoint();
    }

    double transposed = 0;
    for (std::size_t i = 0; i < cores_.size(); ++i)
      transposed +=
          has_bit(forms_[few].transposed, i) ? static_cast<double>(cores_[i].elements) : 0;
    // The way of each such element into lanes is worked out at every call.
    fewest_in_lanes_ =
        2 + static_cast<std::int64_t>(32 * transposed / (forms_[one].code->work() + 60));
    for (const Form& form : forms_)
      scratch_bytes_ = std::max(scratch_bytes_, scratch_for(form.code->needs()));

    // These allocate on their first use in a thread.
    Scratch::reserve(scratch_bytes_);
    spare_stack();
    available_threads();
  }

  void run(const ReadyCall& call) const override {
    const Form& form = form_for(call);
    const Executable& code = *form.code;
    const double work = code.cost() * static_cast<double>(call.count);
    const std::int64_t threads = threaded_ && work >= worth_threads ? available_threads() : 1;
    if (threads == 1) return run_items(form, call, 0, call.count, call.failures);

    const double pieces = std::min(16.0 * static_cast<double>(threads), 4 * work / worth_threads);
    const std::int64_t share =
        round_up(ceil_div(call.count, static_cast<std::int64_t>(pieces)), code.needs().granule);
    std::mutex reporting;
    parallel_for(ceil_div(call.count, share), [&](std::int64_t piece) {
      std::vector<FailedItem> failures;
      run_items(form, call, piece * share, std::min(call.count, (piece + 1) * share), failures);
      const std::scoped_lock lock(reporting);
      call.failures.insert(call.failures.end(), failures.begin(), failures.end());
    });
  }

  std::string describe() const override {
    const Form& slowest = *std::ranges::min_element(
        forms_, {}, [](const Form& form) { return form.code->is_compiled(); });
    return text("one pass in ", instruction_set().name, " lanes, ", slowest.code->describe(0));
  }

 private:
  /// Places in `forms_`, by the number of items.
  enum : std::uint8_t { one, few, many };

  /// An upper bound, with a buffer for every operand.
  std::int64_t scratch_for(const LaneNeeds& needs) const {
    constexpr std::int64_t for_a_stage = 1024;
    constexpr std::int64_t for_a_move = 64;
    std::int64_t bytes = needs.workspace_bytes + needs.width + for_a_stage;
    for (std::size_t i = 0; const PackedCore& core : cores_) {
      const Home home = needs.placement.home_of(i++);
      bytes +=
          for_a_stage + (8 * needs.width) + (core.bytes * (home == Home::shared ? 1 : needs.width));
      if (home == Home::lanes) bytes += (core.bytes * needs.width) + (for_a_move * core.elements);
    }
    return bytes;
  }

  const Form& form_for(const ReadyCall& call) const {
    if (call.count < fewest_in_lanes_) return forms_[one];
    for (std::size_t i = 0; i < inputs_; ++i) {
      if (has_bit(forms_[few].shared, i) && call.operands[i].step != 0) return forms_[one];
    }
    return forms_[call.count < many_items ? few : many];
  }

  static Run run_of(const ReadyCall& call, const Items* operands, std::int64_t count,
                    std::vector<FailedItem>& failures) {
    return {.operands = operands,
            .operand_count = call.operands.size(),
            .count = count,
            .extent = call.count,
            .failures = &failures,
            .reported = call.reported};
  }

  void run_items(const Form& form, const ReadyCall& call, std::int64_t begin, std::int64_t end,
                 std::vector<FailedItem>& failures) const {
    Scratch::reserve(scratch_bytes_);
    if (form.buffered(call) == 0 && begin == 0 && end <= longest_batch) {
      form.code->run(run_of(call, call.operands.data(), end, failures));
    } else {
      run_in_batches(form, call, begin, end, failures);
    }
  }

  void run_in_batches(const Form& form, const ReadyCall& call, std::int64_t begin, std::int64_t end,
                      std::vector<FailedItem>& failures) const {
    const std::uint32_t buffered = form.buffered(call);
    const std::int64_t batch = buffered != 0 ? form.code->needs().width : longest_batch;
    const std::size_t operands = cores_.size();
    const auto held = [&](std::size_t i, std::int64_t count) {
      return call.operands[i].step == 0 ? 1 : count;
    };
    std::array<std::int64_t, 33> starts;  // Of each operand's buffer, and then their end.
    starts[0] = 0;
    for (std::size_t i = 0; i < operands; ++i)
      starts[i + 1] =
          starts[i] +
          (has_bit(buffered, i) ? round_up(cores_[i].bytes * held(i, batch), cache_line) : 0);
    const Scratch buffers(starts[operands]);

    std::array<Items, 32> at_home;
    std::array<Items, 32> items;
    for (std::int64_t first = begin; first < end; first += batch) {
      const std::int64_t count = std::min(batch, end - first);
      for (std::size_t i = 0; i < operands; ++i) {
        items[i] = call.operands[i];
        items[i].data += first * items[i].step;
        if (starts[i] == starts[i + 1]) continue;
        at_home[i] = items[i];
        items[i].data = buffers.as<std::byte>() + starts[i];
        items[i].step = items[i].step == 0 ? 0 : cores_[i].bytes;
        items[i].strides = cores_[i].strides.data();
        if (i < inputs_ && (first == begin || items[i].step != 0))
          cores_[i].move(at_home[i], items[i].data, held(i, count), has_bit(call.with_gaps, i),
                         true);
      }
      const std::size_t failed_before = failures.size();
      form.code->run(run_of(call, items.data(), count, failures));
      for (FailedItem& item : std::span(failures).subspan(failed_before)) item.position += first;
      for (std::size_t i = inputs_; i < operands; ++i) {
        if (starts[i] != starts[i + 1])
          cores_[i].move(at_home[i], items[i].data, count, has_bit(call.with_gaps, i), false);
      }
      if (first + batch < end) checkpoint();
    }
  }

  std::size_t inputs_;
  bool threaded_;
  std::vector<PackedCore> cores_;
  std::vector<Form> forms_;
  std::int64_t fewest_in_lanes_;
  std::int64_t scratch_bytes_ = 0;
};

}  // namespace
}  // namespace corewise::detail::native

namespace corewise::detail {

std::shared_ptr<const ReadyProgram> ReadyProgram::on_host(
    const std::shared_ptr<const ir::Program>& program, const Geometry& example, bool threaded) {
  return std::make_shared<const native::HostProgram>(program, example, threaded);
}

}  // namespace corewise::detail
