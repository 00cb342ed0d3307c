#include "backends/native/runtime/run.hpp"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <type_traits>

#include "backends/native/runtime/host_memory.hpp"
#include "core/dtypes.hpp"
#include "core/per_thread.hpp"
#include "core/shape.hpp"

namespace corewise::detail::native {
namespace {

struct ScratchStack {
  std::int64_t capacity = 1 << 20;
  Buffer block = host_memory().allocate(capacity);
  std::int64_t top = 0;
};

template <class T>
void fill_core(const Items& items, std::int64_t item, T value) {
  const auto extent = [&](std::size_t axis) { return axis < items.rank ? items.shape[axis] : 1; };
  const auto stride = [&](std::size_t axis) { return axis < items.rank ? items.strides[axis] : 0; };
  std::byte* const core = items.data + (item * items.step);
  for (std::int64_t i = 0; i < extent(0); ++i) {
    for (std::int64_t j = 0; j < extent(1); ++j)
      *reinterpret_cast<T*>(core + (i * stride(0)) + (j * stride(1))) = value;
  }
}

}  // namespace

void Run::report_failure(std::int64_t item, std::uint8_t status) const {
  if (failures != nullptr && (status & reported) != 0) failures->push_back({item, status});
}

void Run::fail(std::int64_t item, std::size_t first_output) const {
  report_failure(item);
  for (std::size_t i = first_output; i < operand_count; ++i) {
    visit(operands[i].dtype, [&]<class T>() {
      if constexpr (StdComplex<T>) {
        constexpr auto nan = std::numeric_limits<typename T::value_type>::quiet_NaN();
        fill_core(operands[i], item, T(nan, nan));
      } else if constexpr (std::is_floating_point_v<T>) {
        fill_core(operands[i], item, std::numeric_limits<T>::quiet_NaN());
      } else if constexpr (std::is_same_v<T, std::int64_t>) {
        fill_core(operands[i], item, T{-1});
      }
    });
  }
}

void Scratch::reserve(std::int64_t bytes) {
  auto& stack = per_thread<ScratchStack>();
  if (bytes <= stack.capacity || stack.top != 0) return;
  stack.block = host_memory().allocate(bytes);
  stack.capacity = bytes;
}

void Scratch::acquire(std::int64_t bytes) {
  if (bytes == 0) return;
  auto& stack = per_thread<ScratchStack>();
  if (address_sanitizer) {
    const std::align_val_t alignment{cache_line};
    own_block_ = {::operator new(bytes, alignment),
                  [=](void* block) { ::operator delete(block, alignment); }};
    data_ = own_block_.get();
  } else if (bytes > stack.capacity - stack.top) {
    own_block_ = host_memory().allocate(bytes);
    data_ = own_block_.get();
  } else {
    data_ = static_cast<std::byte*>(stack.block.get()) + stack.top;
    stack_top_ = &stack.top;
    stack_bytes_ = round_up(bytes, cache_line);
    stack.top += stack_bytes_;
  }
}

}  // namespace corewise::detail::native
