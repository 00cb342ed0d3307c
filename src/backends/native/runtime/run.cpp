#include "backends/native/runtime/run.hpp"

#include <cstddef>
#include <cstdint>
#include <new>

#include "backends/native/runtime/host_memory.hpp"
#include "core/per_thread.hpp"
#include "core/shape.hpp"

namespace corewise::detail::native {
namespace {

struct ScratchStack {
  std::int64_t capacity = 1 << 20;
  Buffer block = host_memory().allocate(capacity);
  std::int64_t top = 0;
};

}  // namespace

void Run::report_failure(std::int64_t item, std::uint8_t status) const {
  if (failures != nullptr && (status & reported) != 0) failures->push_back({item, status});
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
