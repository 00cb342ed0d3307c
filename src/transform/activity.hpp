#pragma once

// Which values of a trace need a derivative.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "transform/values.hpp"

namespace corewise::detail::transform {

/// How much of a value reaches the results that are differentiated.
enum class Use : std::uint8_t {
  none,
  partly,  ///< A slice or a choice may leave elements out, and NaN in those must do no harm.
  wholly,
};

/// A value is active if it depends on a wanted input, and a result depends on it.
class Activity {
 public:
  Activity(const Trace& trace, const std::vector<bool>& wanted_inputs,
           std::span<const Use> results);

  bool operator()(VariableId value) const { return use_of(value) != Use::none; }
  /// Whether it defines an active value.
  bool operator()(const Step& step) const;
  /// Whether derivatives pass through that input of a call.
  bool passes(const Step& call, std::size_t input) const;
  Use use_of(VariableId value) const {
    return value != no_variable && varies_[value] ? uses_[value] : Use::none;
  }

 private:
  void spread_variation(std::span<const Step> steps);
  void gather_uses(std::span<const Step> steps);
  void vary(VariableId value);
  void use(VariableId value, Use use);

  const Trace& trace_;
  std::vector<bool> varies_;
  std::vector<Use> uses_;
  bool has_grown_ = false;
};

}  // namespace corewise::detail::transform
