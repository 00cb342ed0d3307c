// Running results, strictly from first to last: a sum has the same bits as NumPy's.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "algorithm/elementwise.hpp"
#include "backends/native/elementwise/map_loops.hpp"
#include "backends/native/providers.hpp"
#include "backends/native/runtime/loop.hpp"
#include "backends/native/runtime/transfer.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::native {
namespace {

/// Replaces each of the contiguous elements, from the second on, by the running result.
using ScanFunction = void (*)(std::byte* data, std::int64_t count);

template <class Formula, class T>
void scan_in_place(std::byte* data, std::int64_t count) {
  T* values = reinterpret_cast<T*>(data);
  T running = values[0];
  for (std::int64_t i = 1; i < count; ++i) values[i] = running = Formula::apply(running, values[i]);
}

/// Null for the rarer functions.
ScanFunction find_scan(UfuncId function, DType dtype) {
  return visit(dtype, [&]<class T>() -> ScanFunction {
    if constexpr (!std::is_same_v<T, Half> && !std::is_same_v<T, bool>) {
      if (function == UfuncId::add) return scan_in_place<algorithm::Add, T>;
      if (function == UfuncId::multiply) return scan_in_place<algorithm::Multiply, T>;
      if (function == UfuncId::maximum) return scan_in_place<algorithm::Maximum, T>;
      if (function == UfuncId::minimum) return scan_in_place<algorithm::Minimum, T>;
    }
    return nullptr;
  });
}

class Scanning {
 public:
  Scanning(const Request& request, DType dtype)
      : scan_(find_scan(ufunc_of(request), dtype)),
        combine_(find_map(ufunc_of(request), {dtype, dtype, dtype})),
        size_(itemsize(dtype)),
        fetch_(request.geometry.layouts[0].dtype, request.dtypes[0], dtype),
        store_(dtype, dtype) {}

  void operator()(const Run& run) const {
    const Items& in = run.operands[0];
    const Items& out = run.operands[1];
    const bool is_across =
        run.count >= 8 && (in.shape[0] < 8 || std::abs(in.strides[0]) > std::abs(in.step));
    const std::int64_t width = is_across ? block : 1;
    const Scratch buffer(2 * block * size_);
    for (std::int64_t first = 0; first < run.count; first += width) {
      Items from = in;
      Items to = out;
      from.data += first * in.step;
      to.data += first * out.step;
      if (is_across) {
        across(from, to, std::min(width, run.count - first), buffer.as<std::byte>());
      } else {
        along(from, to, buffer.as<std::byte>());
      }
    }
  }

 private:
  static constexpr std::int64_t block = 1024;

  /// One item, a block at a time. The element ahead of a block carries the result so far.
  void along(const Items& in, const Items& out, std::byte* carry) const {
    std::byte* const values = carry + size_;
    for (std::int64_t done = 0; done < in.shape[0]; done += block) {
      if (done % (16 * block) == block) checkpoint();
      const std::int64_t count = std::min(block, in.shape[0] - done);
      fetch_(in.data + (done * in.strides[0]), in.strides[0], values, size_, count);
      done == 0 ? scan(values, count) : scan(carry, count + 1);
      store_(values, size_, out.data + (done * out.strides[0]), out.strides[0], count);
      store_(values + ((count - 1) * size_), size_, carry, size_, 1);
    }
  }

  void scan(std::byte* values, std::int64_t count) const {
    if (scan_ != nullptr) {
      scan_(values, count);
      return;
    }
    for (; count > 1; --count, values += size_) combine_(values, values + size_, values + size_, 1);
  }

  /// `width` items side by side.
  void across(const Items& in, const Items& out, std::int64_t width, std::byte* running) const {
    std::byte* const next = running + (block * size_);
    for (std::int64_t i = 0; i < in.shape[0]; ++i) {
      if (i % 256 == 255) checkpoint();
      fetch_(in.data + (i * in.strides[0]), in.step, i == 0 ? running : next, size_, width);
      if (i > 0) combine_(running, next, running, width);
      store_(running, size_, out.data + (i * out.strides[0]), out.step, width);
    }
  }

  ScanFunction scan_;
  Map combine_;
  std::int64_t size_;
  Transfer fetch_;
  Transfer store_;
};

}  // namespace

Answer prepare_scan(const Request& request) {
  if (id_of(request) != PrimitiveId::scan) return {};
  const DType dtype = working_dtype(request.dtypes[0]);
  const Loop loop{.body = Scanning(request, dtype),
                  .dtypes = {dtype, dtype},
                  .cost = 2 * static_cast<double>(request.geometry.layouts[0].core_shape[0]),
                  .converts_input = true,
                  .reads_first = true};
  return accept(request, loop, "from first to last");
}

}  // namespace corewise::detail::native
