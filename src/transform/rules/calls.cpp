// Calls of traced functions. The derivative is a call of a derived function over the same loop, so
// it is one kernel too.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "operation/hidden_inputs.hpp"
#include "transform/batching.hpp"
#include "transform/custom_rule.hpp"
#include "transform/reverse.hpp"
#include "transform/rules/rules.hpp"

namespace corewise::detail::transform {
namespace {

using Span = std::span<const Array>;

/// Past this, a cotangent for each item of an input that they share would cost too much.
constexpr std::int64_t largest_summed_afterwards = 256;

Arrays concatenated(Arrays first, Span second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Arrays only_defined(Arrays arrays) {
  std::erase_if(arrays, [](const Array& x) { return !x.defined(); });
  return arrays;
}

/// The arrays in turn, wherever `pattern` has one.
Arrays spread_like(Span pattern, Span arrays) {
  Arrays spread;
  for (std::size_t i = 0; const Array& x : pattern)
    spread.push_back(x.defined() ? arrays[i++] : Array{});
  return spread;
}

/// Applies a function of one item to the site's loop, with which each operand and result begins.
/// Any of those may be undefined.
Arrays for_items(const Site& site, const Arrays& operands, const TracedBody& body,
                 Errors errors = Errors::nan) {
  const std::size_t rank = site.loop_rank();
  const auto core_of = [&](const Array& x) { return splice(x.shape(), 0, rank, {}); };
  Arrays pattern;
  const auto flat_body = [&](Span cores) {
    pattern = body(spread_like(operands, cores));
    const Arrays results = only_defined(pattern);
    return results.empty() ? Arrays{traced_full({}, 0, int64)} : results;
  };
  Arrays given = only_defined(operands);
  if (element_count(site.step.loop_shape) == 1 && !site.mask.defined()) {
    for (Array& x : given) x = packed(x, core_of(x), x.dtype());
    Arrays results = flat_body(given);
    for (Array& y : results) y = with_unit_axes(y, rank, 0);
    return spread_like(pattern, results);
  }
  function::InputTypes types;
  std::vector<Dims> shapes;
  Inputs inputs;
  for (const Array& x : given) {
    inputs.emplace_back(broadcast_to(x, joined(site.step.loop_shape, core_of(x))));
    types.add(x);
    shapes.push_back(core_of(x));
  }
  const function::Specialized derived =
      function::specialized(site.step.operation->name, types, shapes, flat_body);
  const Options options{.where = site.mask, .errors = errors};
  return spread_like(pattern, function::call_traced(derived.operation, inputs, options));
}

Arrays with_axis_moved(Arrays arrays, std::int64_t from, std::int64_t to) {
  for (Array& x : arrays) x = x.defined() ? moveaxis(x, from, to) : x;
  return arrays;
}

/// As `for_items`, for `body(values, derivatives)`, which gives derivatives.
Arrays derived(const Site& site, const Arrays& values, const Arrays& derivatives,
               const auto& body) {
  const auto rank = static_cast<std::int64_t>(site.loop_rank());
  const Arrays operands = concatenated(values, with_axis_moved(derivatives, 0, rank));
  return with_axis_moved(
      for_items(
          site, operands,
          [&](Span all) { return body(all.first(values.size()), all.subspan(values.size())); }),
      rank, 0);
}

/// A custom rule knows one direction at a time.
Arrays for_directions(Span derivatives, const TracedBody& rule) {
  Arrays pattern;
  const auto one = [&](std::tuple<> /*carry*/, const Arrays& own) {
    pattern = rule(spread_like(derivatives, own));
    return std::pair{std::tuple{}, only_defined(pattern)};
  };
  Arrays given = only_defined({derivatives.begin(), derivatives.end()});
  if (given[0].shape(0) != 1) {
    const Arrays results = corewise::scan(one, std::tuple{}, given).second;
    return spread_like(pattern, results);
  }
  for (Array& t : given) t = t[0];
  Arrays results = one({}, given).second;
  for (Array& t : results) t = t[newaxis];
  return spread_like(pattern, results);
}

const CustomRule* custom_rule_of(const Site& site) {
  const CustomRule* const rule = site.step.operation->derivative.get();
  // A linear function may be its own rule. Then it is its body that must be transposed.
  return rule != nullptr && (rule->pull || site.purpose != Purpose::users_rule) ? rule : nullptr;
}

void refuse_captures(const Site& site, const CustomRule& rule, const auto& is_wanted) {
  for (std::size_t i = rule.arguments; i < site.x.size(); ++i) {
    if (!is_wanted(i)) continue;
    fail<TypeError>(site.step.operation->name, "has a rule of its own, which knows nothing of the ",
                    "differentiated arrays that it closes over; pass them as arguments");
  }
}

Arrays all_conjugated(Arrays arrays) {
  for (Array& x : arrays) x = conjugated(x);
  return arrays;
}

bool has_room(const Site& site, std::size_t derivatives) {
  return site.x.size() + derivatives <= max_operands || element_count(site.step.loop_shape) == 1;
}

Arrays push_call(const Site& site, const Arrays& dx) {
  const Trace& callee = *site.step.operation->trace;
  const Pushing pushing{.purpose = Purpose::again, .has_zeros = site.has_zeros};
  const CustomRule* const rule = custom_rule_of(site);
  if (rule == nullptr && !has_room(site, only_defined(dx).size() + site.y.size())) {
    const Batch batch(callee, site.step.loop_shape, site.x);
    return batch.over_loop(
        push_forward(batch.trace, batch.inputs(site.x), batch.inputs(dx), pushing).derivatives);
  }
  if (rule == nullptr) {
    return derived(site, site.x, dx,
                   [&](Span x, Span t) { return push_forward(callee, x, t, pushing).derivatives; });
  }
  refuse_captures(site, *rule, [&](std::size_t i) { return dx[i].defined(); });
  if (!rule->push) {
    fail<TypeError>(site.step.operation->name, "has a rule for reverse mode only; ",
                    "use grad, vjp or jacrev, or give it a custom_jvp");
  }
  return derived(site, concatenated(site.x, site.y), dx, [&](Span values, Span tangents) {
    return for_directions(tangents.first(rule->arguments), [&](Span t) {
      return rule->push(values.first(rule->arguments), values.last(site.y.size()), t);
    });
  });
}

Arrays pull_by_custom_rule(const Site& site, const CustomRule& rule, const Arrays& dy,
                           const Wanted& wanted) {
  refuse_captures(site, rule, [&](std::size_t i) { return wanted[i]; });
  if (!rule.pull) return {};
  const Arrays values = concatenated(site.y, rule.keep ? site.kept : site.x);
  Arrays dx = derived(site, values, all_conjugated(dy), [&](Span own, Span cotangents) {
    return for_directions(cotangents, [&](Span g) {
      return rule.pull(own.first(site.y.size()), own.subspan(site.y.size()), g);
    });
  });
  dx.resize(wanted.size());
  return all_conjugated(dx);
}

bool shares_much(const Site& site, const Wanted& wanted) {
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const std::int64_t core = element_count(site.step.places[i].layout.core_shape);
    if (wanted[i] && core > largest_summed_afterwards && site.x[i].size() == core &&
        element_count(site.step.loop_shape) > 1)
      return true;
  }
  return false;
}

Arrays pull_call(const Site& site, const Arrays& dy, const Wanted& wanted) {
  if (const CustomRule* const rule = custom_rule_of(site))
    return pull_by_custom_rule(site, *rule, dy, wanted);
  const Trace& callee = *site.step.operation->trace;
  const Pulling pulling{.purpose = std::max(site.purpose, Purpose::again),
                        .has_zeros = site.has_zeros,
                        .has_probe = site.has_probe};
  const auto count = static_cast<std::size_t>(std::ranges::count(wanted, true));
  if (shares_much(site, wanted) || !has_room(site, only_defined(dy).size() + count)) {
    const Batch batch(callee, site.step.loop_shape, site.x);
    return batch.over_loop(
        pull_back(batch.trace, batch.inputs(site.x), wanted, batch.results(dy), pulling)
            .derivatives);
  }
  return derived(site, site.x, dy, [&](Span x, Span g) {
    return pull_back(callee, x, wanted, g, pulling).derivatives;
  });
}

Arrays keep_for_custom_rule(const Site& site, const Options& options) {
  const CustomRule* const rule = custom_rule_of(site);
  if (rule == nullptr || !rule->keep || !site.is_pulling) return {};
  return for_items(
      site, site.x, [&](Span x) { return rule->keep(x.first(rule->arguments)); }, options.errors);
}

}  // namespace

const Rule call_rule{.push = push_call, .pull = pull_call, .keep = keep_for_custom_rule};

}  // namespace corewise::detail::transform
