// Planning costs several times what a tiny kernel does, and programs repeat their shapes. Each
// thread has its own cache, so there is no lock to wait for or to lose in a fork.

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <corewise/backends.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/per_thread.hpp"
#include "operation/plan.hpp"

namespace corewise::detail {
namespace {

std::atomic<std::int64_t> replannings = 0;

int code(std::optional<DType> dtype) { return dtype ? static_cast<int>(*dtype) + 1 : 0; }

std::int64_t pack(auto... bytes) {
  std::int64_t word = 0;
  ((word = (word * 256) + static_cast<std::int64_t>(bytes)), ...);
  return word;
}

/// The keywords that take lists.
[[gnu::noinline]] SmallVector<std::int64_t, 16> list_words(const Options& options) {
  SmallVector<std::int64_t, 16> words{std::ssize(options.axes), std::ssize(options.signature)};
  for (const std::optional<DType>& dtype : options.signature) words.push_back(code(dtype));
  for (const Dims& axes : options.axes) {
    words.push_back(std::ssize(axes));
    words.append(axes);
  }
  return words;
}

/// Whether `accept` holds for each of the words that spell out all that `make_plan` looks at.
/// Lengths come before their lists, so no call's words are the beginning of another's.
[[gnu::always_inline]] inline bool all_words(const Arguments& arguments, auto accept) {
  const Options& options = arguments.options;
  const bool lists = !options.axes.empty() || !options.signature.empty();
  if (!accept(arguments.operation.id) ||
      !accept(pack(options.keepdims, options.casting, options.order, code(options.dtype),
                   options.where.defined(), options.axis.has_value(), lists)) ||
      (options.axis && !accept(*options.axis)) ||
      (arguments.operation.compose && !accept(replannings.load(std::memory_order_relaxed)))) {
    return false;
  }
  if (lists) {
    for (const std::int64_t word : list_words(options)) {
      if (!accept(word)) return false;
    }
  }
  bool placed = false;
  for (std::size_t i = 0; i < arguments.arrays.size(); ++i) {
    const ArrayState* array = arguments.arrays[i];
    if (array == nullptr) {
      const bool number = i < arguments.inputs.size();
      if (!accept(0) || !accept(number ? pack(arguments.inputs[i].scalar().dtype()) : 0))
        return false;
      continue;
    }
    placed = true;
    if (!accept(reinterpret_cast<std::intptr_t>(array->backend)) || !accept(array->summary[0]) ||
        !accept(array->summary[1])) {
      return false;
    }
    if (array->is_brief()) continue;
    for (std::size_t axis = 0; axis < array->shape.size(); ++axis) {
      if (!accept(array->shape[axis]) || !accept(array->strides[axis])) return false;
    }
  }
  return placed || accept(reinterpret_cast<std::intptr_t>(&default_device().backend()));
}

std::size_t hash(const Arguments& arguments, unsigned bits) {
  auto mixed = static_cast<std::uint64_t>(arguments.operation.id);
  for (const ArrayState* array : arguments.arrays) {
    if (array != nullptr) mixed = std::rotl(mixed, 11) + array->summary[0];
  }
  return (mixed * 0x9e3779b97f4a7c15U) >> (64 - bits);
}

struct PlanCache {
  struct Entry {
    std::vector<std::int64_t> key;
    std::shared_ptr<const Plan> plan;
  };
  static constexpr unsigned bits = 6;
  std::array<std::array<Entry, 4>, 1U << bits> sets;  ///< In each, the newest first.
};

[[gnu::noinline]] PlanCache::Entry make_entry(const Arguments& arguments) {
  PlanCache::Entry entry{.key = {}, .plan = make_plan(arguments, nullptr)};
  entry.key.reserve(32);
  all_words(arguments, [&](std::int64_t word) {
    entry.key.push_back(word);
    return true;
  });
  return entry;
}

}  // namespace

void replan_traced_functions() { ++replannings; }

std::shared_ptr<const Plan> cached_plan(const Arguments& arguments) {
  auto& set = per_thread<PlanCache>().sets[hash(arguments, PlanCache::bits)];
  for (const PlanCache::Entry& entry : set) {
    auto is_next = [next = entry.key.data()](std::int64_t word) mutable { return *next++ == word; };
    if (entry.plan && all_words(arguments, is_next)) return entry.plan;
  }
  PlanCache::Entry entry = make_entry(arguments);
  std::shift_right(set.begin(), set.end(), 1);
  return (set[0] = std::move(entry)).plan;
}

}  // namespace corewise::detail
