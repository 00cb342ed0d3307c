// Planning costs several times what a tiny kernel does, and programs repeat their shapes. Each
// thread has its own cache, so there is no lock to wait for or to lose in a fork.

#include <algorithm>
#include <array>
#include <corewise/backends.hpp>
#include <vector>

#include "core/per_thread.hpp"
#include "operation/plan.hpp"

namespace corewise::detail {
namespace {

/// Everything that `make_plan` looks at, as words. Each list carries its length.
class Key {
 public:
  explicit Key(const Arguments& arguments) {
    const Options& options = arguments.options;
    add(arguments.operation.id);
    add(pack(options.keepdims, options.casting, options.order, options.axis.has_value(),
             code(options.dtype), options.where.defined()));
    if (options.axis) add(*options.axis);
    add(std::ssize(options.axes) + (std::ssize(options.signature) << 32));
    for (const Dims& axes : options.axes) add(axes);
    for (const std::optional<DType>& dtype : options.signature) add(code(dtype));

    bool placed = false;
    for (std::size_t i = 0; i < arguments.arrays.size(); ++i) {
      if (const ArrayState* array = arguments.arrays[i]) {
        add(pack(true, array->dtype, array->writeable));
        add(reinterpret_cast<std::intptr_t>(array->backend));
        add(array->shape);
        add(array->strides);
        placed = true;
      } else {
        add(pack(false,
                 i < arguments.inputs.size() ? arguments.inputs[i].scalar().dtype() : bool_));
      }
    }
    if (!placed) add(reinterpret_cast<std::intptr_t>(&default_device().backend()));
  }

  /// False for a call with too many dimensions to be worth remembering.
  bool complete() const { return size_ <= words_.size(); }
  std::span<const std::int64_t> words() const { return {words_.data(), size_}; }
  std::size_t hash(unsigned bits) const { return (hash_ * 0x9e3779b97f4a7c15U) >> (64 - bits); }

 private:
  static int code(std::optional<DType> dtype) { return dtype ? static_cast<int>(*dtype) + 1 : 0; }

  static std::int64_t pack(auto... bytes) {
    std::int64_t word = 0;
    ((word = (word * 256) + static_cast<std::int64_t>(bytes)), ...);
    return word;
  }

  void add(std::int64_t word) {
    if (size_ < words_.size()) words_[size_] = word;
    ++size_;
    hash_ = std::rotl(hash_, 7) + static_cast<std::uint64_t>(word);
  }

  void add(const Dims& dims) {
    add(std::ssize(dims));
    for (const std::int64_t word : dims) add(word);
  }

  std::size_t size_ = 0;
  std::uint64_t hash_ = 0;
  std::array<std::int64_t, 128> words_;
};

struct PlanCache {
  struct Entry {
    std::vector<std::int64_t> key;
    std::shared_ptr<const Plan> plan;
  };
  static constexpr unsigned bits = 7;
  /// Two entries for each hash, the newer first, so that two calls cannot keep evicting each other.
  std::array<std::array<Entry, 2>, 1U << bits> sets;
};

}  // namespace

std::shared_ptr<const Plan> cached_plan(const Arguments& arguments) {
  const Key key(arguments);
  if (!key.complete()) return make_plan(arguments, nullptr);
  auto& set = per_thread<PlanCache>().sets[key.hash(PlanCache::bits)];
  for (const PlanCache::Entry& entry : set) {
    if (std::ranges::equal(entry.key, key.words())) return entry.plan;
  }
  std::shared_ptr<const Plan> plan = make_plan(arguments, nullptr);
  std::swap(set[0], set[1]);
  set[0].key.assign(key.words().begin(), key.words().end());
  set[0].plan = plan;
  return plan;
}

}  // namespace corewise::detail
