// cond. Under a traced predicate each side is a branch, and `where` picks among their results.

#include <cstddef>
#include <optional>

#include "api/compose.hpp"
#include "function/tracing/loop_state.hpp"
#include "function/tracing/tracer.hpp"
#include "operation/promotion.hpp"

namespace corewise::detail {
namespace function {
namespace {

/// Copies, which a side may change in place.
Arrays own_operands(const Inputs& operands) {
  Arrays own;
  for (const Input& operand : operands) {
    const Array* const array = operand.array();
    if (array == nullptr) {
      own.push_back(Tracer::current() != nullptr ? Tracer::current()->number(operand.scalar())
                                                 : as_array(operand, device_among(operands)));
    } else if (is_traced_number(*array)) {
      own.push_back(*array);
    } else {
      own.push_back(array->copy());
    }
  }
  return own;
}

/// The results of one side. Numbers stay weak.
Inputs traced_side(Tracer& tracer, const Array& is_taken, const FlatFunction& side,
                   const Inputs& operands) {
  const auto is_carried = [](const Input& x) { return x.array() != nullptr; };
  Inputs results;
  const Arrays carried = tracer.branch(is_taken, [&] {
    results = side(own_operands(operands));
    Arrays arrays;
    for (const Input& result : results) {
      if (is_carried(result)) arrays.push_back(as_strong(*result.array()));
    }
    return arrays;
  });
  for (auto array = carried.begin(); Input& result : results) {
    if (!is_carried(result)) continue;
    result = typed(result).weak ? tracer.numbers().fixed(*array, std::nullopt) : *array;
    ++array;
  }
  return results;
}

void check_sides_agree(std::size_t i, const Input& a, const Input& b) {
  const auto shape = [](const Input& x) {
    return x.array() != nullptr ? x.array()->shape() : Dims{};
  };
  if (shape(a) != shape(b)) {
    fail<ValueError>("cond", "both sides must give the same shapes, but result ", i, " has shape ",
                     shape(a), " from true_fun and ", shape(b), " from false_fun");
  }
  const auto gives_way = [](Typed x, Typed to) { return x.weak && adopts(x.dtype, to.dtype); };
  const Typed x = typed(a);
  const Typed y = typed(b);
  if (x.dtype != y.dtype && !gives_way(x, y) && !gives_way(y, x)) {
    fail<TypeError>("cond", "both sides must give the same dtypes, but result ", i, " is ", x.dtype,
                    " from true_fun and ", y.dtype, " from false_fun; convert one with astype");
  }
}

}  // namespace
}  // namespace function

Arrays cond(const Input& pred, const FlatFunction& true_fun, const FlatFunction& false_fun,
            const Inputs& operands) {
  using namespace function;  // NOLINT(google-build-using-namespace)
  const Array* const array = pred.array();
  if (array != nullptr && array->ndim() != 0) {
    fail<ValueError>("cond", "pred must be a scalar, got shape ", array->shape(),
                     "; write where to choose for each element, or call cond under vmap");
  }
  Arrays results;
  Tracer* const tracer = Tracer::current();
  if (array == nullptr || tracer == nullptr || !is_traced(*array)) {
    const bool holds = array != nullptr ? array->item<bool>() : pred.scalar().as<bool>();
    const Device device = array != nullptr ? array->device() : device_among(operands);
    for (const Input& result : (holds ? true_fun : false_fun)(own_operands(operands)))
      results.push_back(as_array(result, device).copy());  // New elements, as `where` gives.
    return results;
  }
  const Array holds = array->astype(bool_);
  // Traced copies, so that nothing is computed from a known operand, and fails, on a side not
  // taken. Made here, the copy of a view can be hoisted out of a loop, and those of the sides cost
  // nothing.
  Inputs packed = operands;
  for (Input& operand : packed) {
    if (!typed(operand).weak) operand = tracer->copy_of(*operand.array(), operand.array()->dtype());
  }
  Inputs a;
  Inputs b;
  tracer->numbers().assuming(*array, true,
                             [&] { a = traced_side(*tracer, holds, true_fun, packed); });
  tracer->numbers().assuming(
      *array, false, [&] { b = traced_side(*tracer, logical_not(holds), false_fun, packed); });
  if (a.size() != b.size()) {
    fail<ValueError>("cond", "both sides must give as many arrays, got ", a.size(),
                     " from true_fun and ", b.size(), " from false_fun");
  }
  for (std::size_t i = 0; i < a.size(); ++i) {
    check_sides_agree(i, a[i], b[i]);
    results.push_back(where(holds, a[i], b[i]));
  }
  return results;
}

}  // namespace corewise::detail
