// The table of built-in operations: one row each.

#include <algorithm>
#include <array>
#include <corewise/errors.hpp>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "operation/operation.hpp"

namespace corewise::detail {
namespace {

// Sets of dtypes, by kind.
constexpr std::string_view anything = "biufc";
constexpr std::string_view numbers = "iufc";
constexpr std::string_view reals = "iuf";
constexpr std::string_view inexact = "fc";
constexpr std::string_view floats = "f";
constexpr std::string_view bits = "biu";
constexpr std::string_view integers = "iu";

/// One loop with each operand's dtype spelled by a letter: 'T' for `dtype` itself, 'R' for its
/// real part, 'C' for its complex form, '?' for bool, 'i' for int64 and 'j' for int32.
DTypes loop_for(DType dtype, std::string_view pattern) {
  DTypes loop;
  for (const char letter : pattern) {
    if (letter == 'T') loop.push_back(dtype);
    if (letter == 'R') loop.push_back(real_dtype(dtype));
    if (letter == 'C') loop.push_back(promote_types(dtype, complex64));
    if (letter == 'j') loop.push_back(int32);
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

Operation map(std::string_view name, std::string_view summary, std::string_view kinds,
              std::string_view pattern, Promotion promotion = Promotion::plain) {
  const std::vector<std::string_view> inputs(pattern.find('-'), "()");
  return {.name = std::string(name),
          .summary = summary,
          .signature = Signature(join(inputs) + "->()"),
          .loops = loops_for(kinds, pattern),
          .promotion = promotion,
          .primitive = {.name = "map", .function = name}};
}

Operation elementary(std::string_view name, std::string_view summary) {
  return map(name, summary, inexact, "T->T");
}

/// A binary ufunc that is associative and commutative.
Operation monoid(std::string_view name, std::string_view summary, std::string_view kinds,
                 std::optional<Scalar> identity, Promotion promotion = Promotion::plain) {
  Operation operation = map(name, summary, kinds, "TT->T", promotion);
  operation.fold = {.reorderable = true, .identity = identity};
  return operation;
}

Operation compare(std::string_view name, std::string_view summary) {
  Operation operation = map(name, summary, anything, "TT->?", Promotion::comparison);
  // Ahead of the floats, which would round.
  const auto first_float = std::ranges::find(operation.loops, loop_for(float16, "TT->?"));
  operation.loops.insert(first_float, {{int64, uint64, bool_}, {uint64, int64, bool_}});
  return operation;
}

Operation random_numbers(std::string_view name, std::string_view pattern, const DTypes& loop) {
  Operation operation = map(name, "", "", pattern);
  operation.loops = {loop};
  return operation;
}

Operation over_cores(std::string_view name, std::string_view signature, std::string_view pattern,
                     Primitive primitive) {
  return {.name = std::string(name),
          .signature = Signature(signature),
          .loops = loops_for(anything, pattern),
          .primitive = primitive};
}

Operation locate(std::string_view name, std::string_view function) {
  Operation operation = over_cores(name, "(n)->()", "T->i", {"locate", function});
  for (const DType dtype : {bool_, float16}) std::erase(operation.loops, loop_for(dtype, "T->i"));
  return operation;
}

Operation product(std::string_view name, std::string_view summary, std::string_view signature,
                  std::string_view as_matrices, Variant variant = {}) {
  Operation operation = over_cores(name, signature, "TT->T", {"matmul", "", variant});
  operation.summary = summary;
  operation.lowered = Signature(as_matrices);
  return operation;
}

/// `cause` completes "the matrix is ...", and is empty for a routine that cannot fail.
Operation routine(std::string_view name, std::string_view summary, std::string_view signature,
                  std::string_view pattern, std::string_view cause = {}) {
  Operation operation = over_cores(name, signature, pattern, {name});
  operation.summary = summary;
  operation.loops = loops_for(inexact, pattern);
  std::erase(operation.loops, loop_for(float16, pattern));
  operation.promotion = Promotion::linalg;
  if (!cause.empty()) operation.failure = {.kind = Failure::Kind::linalg, .cause = cause};
  return operation;
}

/// A routine whose primitive has another name, or a variant.
Operation as_primitive(Operation operation, Primitive primitive) {
  operation.primitive = primitive;
  return operation;
}

/// A routine on an m×n matrix, whose outputs have the size k = min(m, n).
Operation rectangular(Operation operation) {
  operation.output_sizes = [](CoreSizes& size) { size["k"] = std::min(size["m"], size["n"]); };
  return operation;
}

std::vector<Operation> rows() {
  using enum Promotion;
  constexpr std::string_view singular = "singular";
  constexpr std::string_view diverged = "not finite, or the eigenvalues did not converge";
  constexpr std::string_view unsettled = "not finite, or the singular values did not converge";
  constexpr double inf = std::numeric_limits<double>::infinity();
  return {
      monoid("add", "The sum; for bool, either.", anything, 0),
      map("subtract", "The difference.", numbers, "TT->T", no_bool),
      monoid("multiply", "The product; for bool, both.", anything, 1),
      map("divide", "The quotient; of integers, as float64.", inexact, "TT->T", division),
      map("floor_divide", "The quotient, rounded down.", reals, "TT->T"),
      map("remainder", "The remainder, with the sign of the divisor.", reals, "TT->T"),
      map("fmod", "The remainder, with the sign of the dividend.", reals, "TT->T"),
      map("pow", "The first input to the power of the second.", numbers, "TT->T"),
      monoid("maximum", "The larger; NaN wins.", anything, {}),
      monoid("minimum", "The smaller; NaN wins.", anything, {}),
      monoid("fmax", "The larger; NaN loses.", anything, {}),
      monoid("fmin", "The smaller; NaN loses.", anything, {}),
      map("copysign", "The first input with the sign of the second.", floats, "TT->T"),
      map("nextafter", "The first input's neighbour toward the second.", floats, "TT->T"),
      map("positive", "The same value.", numbers, "T->T", no_bool),
      map("negative", "The opposite value.", numbers, "T->T", no_bool),
      map("abs", "The magnitude.", anything, "T->R"),
      map("sign", "x / |x|, or 0 for 0.", numbers, "T->T", no_bool),
      map("square", "x * x.", numbers, "T->T"),
      map("reciprocal", "1 / x, in the dtype of x.", numbers, "T->T"),
      map("conj", "The complex conjugate.", numbers, "T->T"),
      map("ceil", "Rounds up.", "biuf", "T->T"),
      map("floor", "Rounds down.", "biuf", "T->T"),
      map("trunc", "Rounds toward zero.", "biuf", "T->T"),
      map("rint", "Rounds to the nearest whole number, ties to even.", inexact, "T->T"),
      map("heaviside", "0 below zero, 1 above it, and the second input at zero.", floats, "TT->T"),
      map("deg2rad", "Degrees to radians.", floats, "T->T"),
      map("rad2deg", "Radians to degrees.", floats, "T->T"),

      elementary("sqrt", "The principal square root."),
      map("cbrt", "The real cube root.", floats, "T->T"),
      elementary("exp", "e to the power of x."),
      elementary("exp2", "2 to the power of x."),
      elementary("expm1", "exp(x) - 1, accurate near 0."),
      elementary("log", "The natural logarithm."),
      elementary("log2", "The logarithm to base 2."),
      elementary("log10", "The logarithm to base 10."),
      elementary("log1p", "log(1 + x), accurate near 0."),
      elementary("sin", "The sine of an angle in radians."),
      elementary("cos", "The cosine of an angle in radians."),
      elementary("tan", "The tangent of an angle in radians."),
      elementary("asin", "The inverse sine."),
      elementary("acos", "The inverse cosine."),
      elementary("atan", "The inverse tangent."),
      elementary("sinh", "The hyperbolic sine."),
      elementary("cosh", "The hyperbolic cosine."),
      elementary("tanh", "The hyperbolic tangent."),
      elementary("asinh", "The inverse hyperbolic sine."),
      elementary("acosh", "The inverse hyperbolic cosine."),
      elementary("atanh", "The inverse hyperbolic tangent."),
      map("atan2", "The angle of the point (x, y), given y and x.", floats, "TT->T"),
      monoid("hypot", "sqrt(a * a + b * b), without needless overflow.", floats, 0),
      monoid("logaddexp", "log(exp(a) + exp(b)), without needless overflow.", floats, -inf),

      compare("equal", "a == b."),
      compare("not_equal", "a != b."),
      compare("less", "a < b."),
      compare("less_equal", "a <= b."),
      compare("greater", "a > b."),
      compare("greater_equal", "a >= b."),
      map("isnan", "Whether any part is NaN.", anything, "T->?"),
      map("isinf", "Whether any part is infinite.", anything, "T->?"),
      map("isfinite", "Whether no part is infinite or NaN.", anything, "T->?"),
      map("signbit", "Whether the sign is negative, as that of -0 is.", floats, "T->?"),
      monoid("logical_and", "Whether both are true.", "b", true, logical),
      monoid("logical_or", "Whether either is true.", "b", false, logical),
      monoid("logical_xor", "Whether just one is true.", "b", false, logical),
      map("logical_not", "Whether x is false.", "b", "T->T", logical),
      monoid("bitwise_and", "The bits that both have.", bits, -1),
      monoid("bitwise_or", "The bits that either has.", bits, 0),
      monoid("bitwise_xor", "The bits that just one has.", bits, 0),
      map("bitwise_invert", "Every bit flipped.", bits, "T->T"),
      map("bitwise_left_shift", "a << b.", integers, "TT->T"),
      map("bitwise_right_shift", "a >> b, keeping the sign.", integers, "TT->T"),

      map("where", "", anything, "?TT->T", selection),
      random_numbers("random_fraction", "TT->T", {uint64, uint64, float64}),
      random_numbers("random_up_to", "TTT->T", {uint64, uint64, uint64, uint64}),
      over_cores("copy", "()->()", "T->T", {"copy"}),
      over_cores("arange", "->(n)", "->i", {"iota"}),
      over_cores("nonzero", "(n)->(m)", "?->i", {"nonzero"}),
      over_cores("sort", "(n)->(n)", "T->T", {"sort"}),
      over_cores("argsort", "(n)->(n)", "T->i", {"argsort"}),
      over_cores("searchsorted", "(n),()->()", "TT->i", {"search"}),
      locate("argmax", "maximum"),
      locate("argmin", "minimum"),

      product("matmul", "The matrix product.", "(n?,k),(k,m?)->(n?,m?)", "(n,k),(k,m)->(n,m)"),
      product("matvec", "A matrix times a vector.", "(m,n),(n)->(m)", "(m,n),(n,1)->(m,1)"),
      product("vecmat", "A conjugated vector times a matrix.", "(n),(n,m)->(m)",
              "(1,n),(n,m)->(1,m)", {.conjugate = true}),
      product("vecdot", "The dot product, conjugating the first vector.", "(n),(n)->()",
              "(1,n),(n,1)->(1,1)", {.conjugate = true}),

      // Steps of algorithms on tiles. The first two change a dense output of the factors' dtype.
      routine("add_product", "", "(n,k),(k,m)->(n,m)", "TT->T"),
      routine("subtract_product", "", "(n,k),(k,m)->(n,m)", "TT->T"),
      routine("lu_panel", "", "(m,n)->(m,n),(n)", "T->Tj"),

      routine("solve", "The x with a @ x = b, by LU with partial pivoting.", "(m,m),(m,n?)->(m,n?)",
              "TT->T", singular),
      routine("inv", "The inverse.", "(m,m)->(m,m)", "T->T", singular),
      routine("det", "The determinant.", "(m,m)->()", "T->T"),
      routine("slogdet", "The sign of the determinant, and the logarithm of its magnitude.",
              "(m,m)->(),()", "T->TR"),
      routine("cholesky", "The triangular factor of a Hermitian, positive definite matrix.",
              "(m,m)->(m,m)", "T->T", "not positive definite"),
      routine("eigh", "The ascending eigenvalues of a Hermitian matrix, and its eigenvectors.",
              "(m,m)->(m),(m,m)", "T->RT", diverged),
      routine("eigvalsh", "The ascending eigenvalues of a Hermitian matrix.", "(m,m)->(m)", "T->R",
              diverged),
      routine("eig", "The eigenvalues and eigenvectors of any square matrix.", "(m,m)->(m),(m,m)",
              "T->CC", diverged),
      as_primitive(routine("eigvals", "The eigenvalues of any square matrix, always complex.",
                           "(m,m)->(m)", "T->C", diverged),
                   {"eig"}),
      routine("lu_factor", "L and U in one matrix, and the row exchanges.", "(m,m)->(m,m),(m)",
              "T->Tj"),
      routine("lu_solve", "Solves with the result of lu_factor.", "(m,m),(m),(m,n?)->(m,n?)",
              "TiT->T", "singular, or a pivot is out of range"),
      routine("solve_triangular", "Solves with one triangle.", "(m,m),(m,n?)->(m,n?)", "TT->T",
              singular),
      as_primitive(routine("cho_solve", "Solves with a Cholesky factor.", "(m,m),(m,n?)->(m,n?)",
                           "TT->T", singular),
                   {"solve_triangular", "", {.cholesky = true}}),
      rectangular(routine("qr", "Orthonormal columns and an upper triangle.", "(m,n)->(m,k),(k,n)",
                          "T->TT")),
      rectangular(routine("svd", "The singular value decomposition.", "(m,n)->(m,m),(k),(n,n)",
                          "T->TRT", unsettled)),
      rectangular(as_primitive(
          routine("svdvals", "The descending singular values.", "(m,n)->(k)", "T->R", unsettled),
          {"svd"})),
      rectangular(routine("lstsq", "The shortest x that minimises |a @ x - b|.",
                          "(m,n),(m,r?),()->(n,r?),(r?),(),(k)", "TTR->TRiR", unsettled)),
  };
}

/// NumPy's spellings, where they are not the Array API's.
constexpr auto aliases = std::to_array<std::pair<const char*, const char*>>({
    {"absolute", "abs"},
    {"conjugate", "conj"},
    {"invert", "bitwise_invert"},
    {"radians", "deg2rad"},
    {"degrees", "rad2deg"},
    {"arcsin", "asin"},
    {"arccos", "acos"},
    {"arctan", "atan"},
    {"arcsinh", "asinh"},
    {"arccosh", "acosh"},
    {"arctanh", "atanh"},
    {"arctan2", "atan2"},
    {"power", "pow"},
    {"mod", "remainder"},
    {"true_divide", "divide"},
    {"left_shift", "bitwise_left_shift"},
    {"right_shift", "bitwise_right_shift"},
});

using Table = std::map<std::string, Operation, std::less<>>;

/// A copy of a row, to be changed into a form that only its key, "<key><suffix>", tells apart.
Operation& add_form(Table& table, const std::string& key, const char* suffix) {
  Operation& form = table.emplace(key + suffix, table.at(key)).first->second;
  form.summary = {};
  form.id = next_operation_id();
  return form;
}

void add_forms(Table& table) {
  for (const char* key :
       {"cholesky", "cho_solve", "eigh", "eigvalsh", "searchsorted", "solve_triangular"}) {
    add_form(table, key, "_upper").primitive.variant.upper = true;
  }
  for (const std::string key : {"lu_solve", "solve_triangular", "solve_triangular_upper"}) {
    add_form(table, key, "_transposed").primitive.variant.transposed = true;
    Variant& adjoint = add_form(table, key, "_adjoint").primitive.variant;
    adjoint.transposed = adjoint.conjugate = true;
    if (key == "lu_solve") continue;
    for (const char* trans : {"", "_transposed", "_adjoint"}) {
      add_form(table, key + trans, "_unit").primitive.variant.unit_diagonal = true;
    }
  }

  const auto reshaped = [&](const char* key, const char* suffix,
                            const char* signature) -> Operation& {
    Operation& form = add_form(table, key, suffix);
    form.signature = Signature(signature);
    return form;
  };
  reshaped("svd", "_reduced", "(m,n)->(m,k),(k),(k,n)");
  reshaped("qr", "_complete", "(m,n)->(m,m),(m,n)").output_sizes = {};
  reshaped("qr", "_raw", "(m,n)->(n,m),(k)").primitive.variant.raw = true;
  for (DTypes& loop : reshaped("qr", "_r", "(m,n)->(k,n)").loops) loop = {loop[0], loop[0]};
}

Table make_table() {
  Table table;
  for (const Operation& operation : rows()) table.emplace(operation.name, operation);
  add_forms(table);
  return table;
}

const Table& table() {
  // Never destroyed, so that the destructors of statics may still compute.
  static const Table& made = *new Table(make_table());
  return made;
}

}  // namespace

const Operation& builtin(std::string_view name) {
  const auto row = table().find(name);
  if (row == table().end()) fail<ValueError>("Gufunc", "there is no built-in named \"", name, '"');
  return row->second;
}

std::map<std::string, const Operation*> public_builtins() {
  std::map<std::string, const Operation*> named;
  for (const auto& [name, operation] : table()) {
    if (operation.summary.empty()) continue;
    named[(operation.promotion == Promotion::linalg ? "linalg." : "") + name] = &operation;
  }
  for (const auto& [alias, name] : aliases) named[alias] = &builtin(name);
  return named;
}

}  // namespace corewise::detail
