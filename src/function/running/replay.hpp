#pragma once

#include <utility>
#include <vector>

#include "function/schedule.hpp"

namespace corewise::detail::function {

/// One run of a trace as operations on whole arrays. With a stack, each storage holds a value for
/// every item, and each step gets the stack's axes in front of its own.
class Replay {
 public:
  Replay(const Schedule& schedule, const Backend& backend, Dims stack);

  /// Gives a storage its memory. `items` has the stack's rank, and each of its elements is where an
  /// item's storage begins.
  void bind(VariableId storage, Array items) { items_[storage] = std::move(items); }
  /// New memory for it, with an item for each element of `shape`.
  void allocate(VariableId storage, const Dims& shape);

  /// Items that `mask` excludes skip the guarded steps. Those that fail get their status in
  /// `failed`, if it is defined, and are otherwise treated as `errors` says. Both have the stack's
  /// shape.
  void run(Errors errors, const Array& mask = {}, const Array& failed = {});

  /// The stack's axes, then those of the loop, then the core.
  Array view(const Place& place, const Dims& loop_shape = {}) const;

 private:
  void find_shapes();
  void provide(const Step& step);
  void run_step(const Step& step);
  Array wanted(const Step& step) const;
  void call(const Step& step);
  void note_failures(const Step& step, const Array& statuses);

  const Schedule& schedule_;
  const Backend& backend_;
  Dims stack_;
  std::vector<Array> items_;
  std::vector<Dims> shapes_;  ///< The stack's, with 1 where a storage is the same for all items.
  Errors errors_ = Errors::raise;
  Array mask_;
  Array failed_;
  bool has_bad_index_ = false;  ///< Then nothing more runs, since its results are incomplete.
};

}  // namespace corewise::detail::function
