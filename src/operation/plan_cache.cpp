// Planning costs several times what a tiny kernel does, and programs repeat their shapes. Each
// thread has its own cache, so there is no lock to wait for or to lose in a fork.

#include <algorithm>
#include <array>
#include <bit>
#include <corewise/backends.hpp>
#include <vector>

#include "core/per_thread.hpp"
#include "operation/plan.hpp"

namespace corewise::detail {
namespace {

int code(std::optional<DType> dtype) { return dtype ? static_cast<int>(*dtype) + 1 : 0; }

std::int64_t pack(auto... bytes) {
  std::int64_t word = 0;
  ((word = (word * 256) + static_cast<std::int64_t>(bytes)), ...);
  return word;
}

/// Everything that `make_plan` looks at, as a sequence of words that no other call shares.
template <class Visit>
[[gnu::always_inline]] inline void for_each_word(const Arguments& arguments, Visit& visit) {
  const Options& options = arguments.options;
  visit(arguments.operation.id);
  visit(pack(options.keepdims, options.casting, options.order, code(options.dtype),
             options.where.defined(), options.axis.has_value(),
             options.axes.empty() && options.signature.empty()));
  if (options.axis) visit(*options.axis);
  if (!options.axes.empty() || !options.signature.empty()) {
    visit(std::ssize(options.axes) + (std::ssize(options.signature) << 32));
    for (const std::optional<DType>& dtype : options.signature) visit(code(dtype));
    for (const Dims& axes : options.axes) {
      visit(std::ssize(axes));
      for (const std::int64_t axis : axes) visit(axis);
    }
  }
  bool placed = false;
  for (std::size_t i = 0; i < arguments.arrays.size(); ++i) {
    const ArrayState* array = arguments.arrays[i];
    if (array == nullptr) {
      visit(i < arguments.inputs.size() ? pack(arguments.inputs[i].scalar().dtype()) : 0);
      continue;
    }
    placed = true;
    visit(pack(true, array->dtype, array->writeable, array->shape.size()));
    visit(reinterpret_cast<std::intptr_t>(array->backend));
    for (std::size_t axis = 0; axis < array->shape.size(); ++axis) {
      visit(array->shape[axis]);
      visit(array->strides[axis]);
    }
  }
  if (!placed) visit(reinterpret_cast<std::intptr_t>(&default_device().backend()));
}

/// From the operation and the shapes: cheap, and enough to tell most calls apart.
std::size_t hash(const Arguments& arguments, unsigned bits) {
  auto mixed = static_cast<std::uint64_t>(arguments.operation.id);
  for (const ArrayState* array : arguments.arrays) {
    if (array == nullptr) continue;
    for (const std::int64_t extent : array->shape) mixed = std::rotl(mixed, 7) + extent;
  }
  return (mixed * 0x9e3779b97f4a7c15U) >> (64 - bits);
}

bool matches(const std::vector<std::int64_t>& key, const Arguments& arguments) {
  bool same = true;
  auto compare = [&, next = key.begin()](std::int64_t word) mutable {
    same = same && next != key.end() && *next++ == word;
  };
  for_each_word(arguments, compare);
  return same;
}

struct PlanCache {
  struct Entry {
    std::vector<std::int64_t> key;
    std::shared_ptr<const Plan> plan;
  };
  static constexpr unsigned bits = 6;
  std::array<std::array<Entry, 4>, 1U << bits> sets;  ///< In each, the newest first.
};

}  // namespace

std::shared_ptr<const Plan> cached_plan(const Arguments& arguments) {
  auto& set = per_thread<PlanCache>().sets[hash(arguments, PlanCache::bits)];
  for (const PlanCache::Entry& entry : set) {
    if (matches(entry.key, arguments)) return entry.plan;
  }
  PlanCache::Entry made{.key = {}, .plan = make_plan(arguments, nullptr)};
  made.key.reserve(32);
  auto record = [&](std::int64_t word) { made.key.push_back(word); };
  for_each_word(arguments, record);
  std::shift_right(set.begin(), set.end(), 1);
  return (set[0] = std::move(made)).plan;
}

}  // namespace corewise::detail
