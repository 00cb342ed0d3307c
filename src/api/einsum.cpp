#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "api/compose.hpp"
#include "api/subscripts.hpp"
#include "core/array_state.hpp"

namespace corewise {
namespace detail {
namespace {

using LabelSizes = std::map<std::int64_t, std::int64_t>;

bool holds(const Dims& labels, std::int64_t label) {
  return std::ranges::count(labels, label) != 0;
}

/// Those of `labels` that are among `others`, or with `wanted` false those that are not.
Dims among(const Dims& labels, const Dims& others, bool wanted = true) {
  Dims chosen;
  for (const std::int64_t label : labels) {
    if (holds(others, label) == wanted) chosen.push_back(label);
  }
  return chosen;
}

Dims joined(Dims first, const Dims& second, const Dims& third = {}) {
  first.append(second);
  first.append(third);
  return first;
}

/// An operand, or a partial result, with a distinct label for each axis.
struct Labelled {
  Array values;
  Dims labels;

  Dims axes_of(const Dims& chosen) const {
    Dims axes;
    for (const std::int64_t label : chosen)
      axes.push_back(std::ranges::find(labels, label) - labels.begin());
    return axes;
  }

  Dims shape_of(const Dims& chosen) const { return pick(values.shape(), axes_of(chosen)); }

  Labelled summed_down_to(const Dims& needed) const {
    const Dims spare = among(labels, needed, false);
    if (spare.empty()) return *this;
    return {sum(values, {.axis = axes_of(spare), .dtype = values.dtype()}), among(labels, needed)};
  }

  Array as_matrices(const Dims& stack, const Dims& rows, const Dims& columns) const {
    return permute_dims(values, axes_of(joined(stack, rows, columns)))
        .reshape(joined(shape_of(stack), element_count(shape_of(rows)),
                        element_count(shape_of(columns))));
  }
};

LabelSizes label_sizes(const std::vector<Array>& operands, const Subscripts& subscripts) {
  LabelSizes sizes;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    LabelSizes own;
    for (std::size_t axis = 0; axis < operands[i].shape().size(); ++axis) {
      const std::int64_t label = subscripts.inputs[i][axis];
      const std::int64_t extent = operands[i].shape()[axis];
      std::int64_t& size = sizes.try_emplace(label, 1).first->second;
      if (size == 1) size = extent;
      if ((extent == size || extent == 1) && own.try_emplace(label, extent).first->second == extent)
        continue;
      fail<ValueError>("einsum", "axis ", axis, " of operand ", i, " must have size ",
                       own.contains(label) ? own[label] : size, ", got shape ",
                       operands[i].shape());
    }
  }
  return sizes;
}

/// Takes the diagonal of repeated labels, and drops the axes that only broadcast.
Labelled term_of(const Array& operand, const Dims& labels, const LabelSizes& sizes) {
  Labelled term;
  Dims shape;
  Dims strides;
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    if (operand.shape()[axis] != sizes.at(labels[axis])) continue;
    if (!holds(term.labels, labels[axis])) {
      term.labels.push_back(labels[axis]);
      shape.push_back(operand.shape()[axis]);
      strides.push_back(0);
    }
    strides[term.axes_of(labels[axis])[0]] += operand.strides()[axis];
  }
  term.values = view_of(operand, shape, strides);
  return term;
}

/// One batched matmul, or a plain product if nothing is summed.
Labelled contract(const Labelled& first, const Labelled& second, const Dims& needed) {
  const Labelled a = first.summed_down_to(joined(needed, second.labels));
  const Labelled b = second.summed_down_to(joined(needed, first.labels));
  const Dims shared = among(a.labels, b.labels);
  const Dims stack = among(shared, needed);
  const Dims summed = among(shared, needed, false);
  const Dims rows = among(a.labels, shared, false);
  const Dims columns = among(b.labels, shared, false);
  const Array product = (summed.empty() ? multiply : matmul)(a.as_matrices(stack, rows, summed),
                                                             b.as_matrices(stack, summed, columns));
  return {product.reshape(joined(a.shape_of(stack), a.shape_of(rows), b.shape_of(columns))),
          joined(stack, rows, columns)};
}

/// Replaces the most rewarding pair by its contraction: one that shares a label, then the one that
/// shrinks the data most, then the cheapest.
void contract_best_pair(std::vector<Labelled>& terms, const Dims& output, const LabelSizes& sizes) {
  LabelSizes uses;
  for (const std::int64_t label : output) ++uses[label];
  for (const Labelled& term : terms) {
    for (const std::int64_t label : term.labels) ++uses[label];
  }
  const auto volume = [&](const Dims& labels) {
    double product = 1;
    for (const std::int64_t label : labels) product *= static_cast<double>(sizes.at(label));
    return product;
  };
  std::tuple<bool, double, double, std::size_t, std::size_t> best;
  Dims best_needed;
  for (std::size_t j = 1; j < terms.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) {
      const Dims& a = terms[i].labels;
      const Dims& b = terms[j].labels;
      const Dims all = joined(a, among(b, a, false));
      Dims needed;
      for (const std::int64_t label : all) {
        if (uses[label] > (holds(a, label) && holds(b, label) ? 2 : 1)) needed.push_back(label);
      }
      const std::tuple score(among(a, b).empty(), volume(needed) - volume(a) - volume(b),
                             volume(all), i, j);
      if (j > 1 && !(score < best)) continue;
      best = score;
      best_needed = needed;
    }
  }
  const auto [unrelated, growth, cost, i, j] = best;
  terms[i] = contract(terms[i], terms[j], best_needed);
  terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(j));
}

}  // namespace
}  // namespace detail

Array einsum(std::string_view subscripts, const std::vector<Array>& operands,
             std::optional<DType> dtype) {
  constexpr std::size_t most_operands = 64;
  if (operands.empty() || operands.size() > most_operands) {
    detail::fail<ValueError>("einsum", "takes 1 to ", most_operands, " operands, got ",
                             operands.size());
  }
  Dims ranks;
  for (const Array& operand : operands) ranks.push_back(operand.ndim());
  const detail::Subscripts labels(subscripts, ranks);
  const detail::LabelSizes sizes = detail::label_sizes(operands, labels);
  if (!dtype) dtype = result_type(std::vector<Input>(operands.begin(), operands.end()));

  std::vector<detail::Labelled> terms;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    terms.push_back(detail::term_of(operands[i], labels.inputs[i], sizes));
    terms.back().values = asarray(terms.back().values, *dtype);
  }
  while (terms.size() > 1) detail::contract_best_pair(terms, labels.output, sizes);
  const detail::Labelled last = terms[0].summed_down_to(labels.output);
  const Array result = permute_dims(last.values, last.axes_of(labels.output));
  return result.state().buffer == operands[0].state().buffer ? result.copy() : result;
}

}  // namespace corewise
