#pragma once

// Reverse mode in two sweeps: forward to record the steps and keep what their rules need, and then
// backward. A loop keeps only the state of each round, and computes the round again on its way
// back.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "transform/activity.hpp"
#include "transform/cotangents.hpp"
#include "transform/reverse.hpp"
#include "transform/rules/rules.hpp"

namespace corewise::detail::transform {

class Sweeps {
 public:
  /// What a loop has kept: for some values of its body, a row for each round.
  struct History {
    std::vector<VariableId> values;
    Arrays stacks;
    std::int64_t rows = 0;
    Array rounds = {};  ///< How many the item has made, if the loop has a condition.
  };
  /// What the forward sweep leaves for one active step.
  struct Entry {
    const Step& step;
    std::optional<Site> site = {};
    History history = {};
  };
  using Tape = std::vector<Entry>;

  Sweeps(Frame& frame, const Activity& is_active, std::int64_t directions, bool has_probe)
      : cotangents(frame.trace, directions),
        frame_(frame),
        is_active_(is_active),
        has_probe_(has_probe) {}

  /// `known` has values that need not be computed again.
  Tape forward(std::span<const Step> steps, const std::map<VariableId, Array>& known = {});
  void backward(const Tape& tape);

  Cotangents cotangents;

 private:
  Wanted wanted_by(const Step& call) const;
  void pull_call(const Site& site);
  void hand_to_bases(const Site& site);

  // These are in loops.cpp.
  History run_loop(const Step& loop);
  Arrays run_keeping(const Step& loop, const History& history, const Array& first_round);
  std::vector<VariableId> with_cotangents(const Step& loop) const;
  void take_state(const Step& loop, std::span<const VariableId> outside, const Arrays& state,
                  VariableId Carry::* stage);
  Arrays pull_round(const Step& loop, const std::map<VariableId, Array>& known,
                    const Arrays& state);
  Arrays pull_rounds(const Step& loop, const History& history, const Input& first_round,
                     const Input& rounds, const Arrays& state);
  void pull_loop(const Step& loop, const History& history);

  Frame& frame_;
  const Activity& is_active_;
  bool has_probe_;
};

}  // namespace corewise::detail::transform
