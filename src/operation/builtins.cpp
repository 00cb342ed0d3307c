// The table of built-in operations: one row each.

#include <algorithm>
#include <corewise/errors.hpp>
#include <utility>

#include "core/text.hpp"
#include "operation/operation.hpp"

namespace corewise::detail {
namespace {

// Sets of dtypes, by kind.
constexpr std::string_view anything = "biufc";
constexpr std::string_view numbers = "iufc";
constexpr std::string_view reals = "iuf";
constexpr std::string_view inexact = "fc";
constexpr std::string_view bits = "biu";
constexpr std::string_view integers = "iu";

/// One loop with each operand's dtype spelled by a letter: 'T' for `dtype` itself, 'R' for its
/// real part, '?' for bool and 'i' for int64.
DTypes loop_for(DType dtype, std::string_view pattern) {
  DTypes loop;
  for (const char letter : pattern) {
    if (letter == 'T') loop.push_back(dtype);
    if (letter == 'R') loop.push_back(real_dtype(dtype));
    if (letter == '?') loop.push_back(bool_);
    if (letter == 'i') loop.push_back(int64);
  }
  return loop;
}

std::vector<DTypes> loops_for(std::string_view kinds, std::string_view pattern) {
  std::vector<DTypes> loops;
  for (const DType dtype : all_dtypes) {
    if (std::ranges::count(kinds, kind(dtype)) != 0) loops.push_back(loop_for(dtype, pattern));
  }
  return loops;
}

Operation map(std::string_view name, std::string_view kinds, std::string_view pattern,
              Promotion promotion = Promotion::plain) {
  const std::vector<std::string_view> inputs(pattern.find('-'), "()");
  return {.name = std::string(name),
          .signature = Signature(join(inputs) + "->()"),
          .loops = loops_for(kinds, pattern),
          .promotion = promotion,
          .primitive = {.name = "map", .function = name}};
}

Operation compare(std::string_view name) {
  Operation operation = map(name, anything, "TT->?", Promotion::comparison);
  // Ahead of the floats, which would round.
  const auto floats = std::ranges::find(operation.loops, loop_for(float16, "TT->?"));
  operation.loops.insert(floats, {{int64, uint64, bool_}, {uint64, int64, bool_}});
  return operation;
}

Operation over_cores(std::string_view name, std::string_view signature, std::string_view pattern,
                     Primitive primitive) {
  return {.name = std::string(name),
          .signature = Signature(signature),
          .loops = loops_for(anything, pattern),
          .primitive = primitive};
}

Operation product(std::string_view name, std::string_view signature, std::string_view as_matrices,
                  Variant variant = {}) {
  Operation operation = over_cores(name, signature, "TT->T", {"matmul", "", variant});
  operation.lowered = Signature(as_matrices);
  return operation;
}

Operation gather() {
  Operation operation = over_cores("take", "(n),()->()", "Ti->T", {"gather"});
  operation.promotion = Promotion::indexing;
  operation.failure = {.kind = Failure::Kind::index, .cause = "an index is out of bounds"};
  return operation;
}

/// `cause` completes "the matrix ...", and is empty for a routine that cannot fail.
Operation routine(std::string_view name, std::string_view signature, std::string_view pattern,
                  std::string_view cause = {}) {
  Operation operation = over_cores(name, signature, pattern, {name});
  operation.loops = loops_for(inexact, pattern);
  std::erase(operation.loops, loop_for(float16, pattern));
  operation.promotion = Promotion::linalg;
  if (!cause.empty()) operation.failure = {.kind = Failure::Kind::linalg, .cause = cause};
  return operation;
}

/// The same operation with `Variant::upper`, under the name "<name>_upper".
std::pair<std::string, Operation> upper(Operation operation) {
  operation.primitive.variant.upper = true;
  operation.id = next_operation_id();
  return {operation.name + "_upper", std::move(operation)};
}

std::vector<Operation> rows() {
  using enum Promotion;
  constexpr std::string_view singular = "singular";
  constexpr std::string_view diverged = "not finite, or the eigenvalues did not converge";
  return {
      map("add", anything, "TT->T"),
      map("subtract", numbers, "TT->T", no_bool),
      map("multiply", anything, "TT->T"),
      map("divide", inexact, "TT->T", division),
      map("floor_divide", reals, "TT->T"),
      map("remainder", reals, "TT->T"),
      map("maximum", anything, "TT->T"),
      map("minimum", anything, "TT->T"),
      map("negative", numbers, "T->T", no_bool),
      map("abs", anything, "T->R"),
      map("square", numbers, "T->T"),
      map("sqrt", inexact, "T->T"),
      map("conj", numbers, "T->T"),
      compare("equal"),
      compare("not_equal"),
      compare("less"),
      compare("less_equal"),
      compare("greater"),
      compare("greater_equal"),
      map("isnan", anything, "T->?"),
      map("isinf", anything, "T->?"),
      map("isfinite", anything, "T->?"),
      map("logical_and", "b", "TT->T", logical),
      map("logical_or", "b", "TT->T", logical),
      map("logical_xor", "b", "TT->T", logical),
      map("logical_not", "b", "T->T", logical),
      map("bitwise_and", bits, "TT->T"),
      map("bitwise_or", bits, "TT->T"),
      map("bitwise_xor", bits, "TT->T"),
      map("bitwise_invert", bits, "T->T"),
      map("bitwise_left_shift", integers, "TT->T"),
      map("bitwise_right_shift", integers, "TT->T"),
      map("where", anything, "?TT->T", selection),

      over_cores("copy", "()->()", "T->T", {"copy"}),
      over_cores("arange", "->(n)", "->i", {"iota"}),
      over_cores("sort", "(n)->(n)", "T->T", {"sort"}),
      over_cores("argsort", "(n)->(n)", "T->i", {"argsort"}),
      over_cores("searchsorted", "(n),()->()", "TT->i", {"search"}),
      gather(),

      product("matmul", "(n?,k),(k,m?)->(n?,m?)", "(n,k),(k,m)->(n,m)"),
      product("matvec", "(m,n),(n)->(m)", "(m,n),(n,1)->(m,1)"),
      product("vecmat", "(n),(n,m)->(m)", "(1,n),(n,m)->(1,m)", {.conjugate = true}),
      product("vecdot", "(n),(n)->()", "(1,n),(n,1)->(1,1)", {.conjugate = true}),

      routine("solve", "(m,m),(m,n?)->(m,n?)", "TT->T", singular),
      routine("inv", "(m,m)->(m,m)", "T->T", singular),
      routine("det", "(m,m)->()", "T->T"),
      routine("slogdet", "(m,m)->(),()", "T->TR"),
      routine("cholesky", "(m,m)->(m,m)", "T->T", "not positive definite"),
      routine("eigh", "(m,m)->(m),(m,m)", "T->RT", diverged),
      routine("eigvalsh", "(m,m)->(m)", "T->R", diverged),
  };
}

using Table = std::map<std::string, Operation, std::less<>>;

Table make_table() {
  Table table;
  for (const Operation& operation : rows()) table.emplace(operation.name, operation);
  for (const char* name : {"cholesky", "eigh", "eigvalsh", "searchsorted"}) {
    table.insert(upper(table.at(name)));
  }
  return table;
}

}  // namespace

const Operation& builtin(std::string_view name) {
  // Never destroyed, so that the destructors of statics may still compute.
  static const Table& table = *new Table(make_table());
  const auto row = table.find(name);
  if (row == table.end()) fail<ValueError>("Gufunc", "there is no built-in named \"", name, '"');
  return row->second;
}

}  // namespace corewise::detail
