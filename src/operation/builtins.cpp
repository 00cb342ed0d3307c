// The built-in gufuncs: a signature and dtypes around a primitive. The ufuncs come from their
// table.

#include <algorithm>
#include <array>
#include <corewise/errors.hpp>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "operation/operation.hpp"

namespace corewise::detail {
namespace {

DTypes loop_for(DType dtype, std::string_view pattern) {
  DTypes loop;
  for (const char letter : pattern) {
    if (letter != '-' && letter != '>') loop.push_back(dtype_for(letter, dtype));
  }
  return loop;
}

Operation ufunc(const UfuncRow& row) {
  const std::vector<std::string_view> inputs(row.inputs(), "()");
  std::vector<DTypes> loops = loops_for(row.kinds, row.pattern);
  if (row.promotion == Promotion::comparison) {
    // Ahead of the floats, which would round.
    const auto first_float = std::ranges::find(loops, loop_for(float16, row.pattern));
    loops.insert(first_float, {{int64, uint64, bool_}, {uint64, int64, bool_}});
  }
  return {.name = std::string(row.name),
          .summary = row.summary,
          .signature = Signature(join(inputs) + "->()"),
          .loops = std::move(loops),
          .promotion = row.promotion,
          .computation = {PrimitiveId::map, row.id}};
}

/// A ufunc that computes as another does, in fewer dtypes.
Operation narrowed(std::string_view name, std::string_view summary, UfuncId formula,
                   std::vector<DTypes> loops) {
  Operation operation = ufunc(row_of(formula));
  operation.name = name;
  operation.summary = summary;
  operation.loops = std::move(loops);
  return operation;
}

Operation over_cores(std::string_view name, std::string_view signature, std::string_view pattern,
                     Computation computation) {
  return {.name = std::string(name),
          .signature = Signature(signature),
          .loops = loops_for(kinds::anything, pattern),
          .computation = computation};
}

Operation location(std::string_view name, UfuncId extreme) {
  Operation operation = over_cores(name, "(n)->()", "T->i", {PrimitiveId::locate, extreme});
  for (const DType dtype : {bool_, float16}) std::erase(operation.loops, loop_for(dtype, "T->i"));
  return operation;
}

Operation product(std::string_view name, std::string_view summary, std::string_view signature,
                  std::string_view as_matrices, Variant variant = {}) {
  Operation operation =
      over_cores(name, signature, "TT->T", {.id = PrimitiveId::matmul, .variant = variant});
  operation.summary = summary;
  operation.lowered = Signature(as_matrices);
  return operation;
}

/// A gufunc of linalg. It has the primitive's name.
Operation routine(PrimitiveId id, std::string_view summary, std::string_view signature,
                  std::string_view pattern, Variant variant = {}) {
  Operation operation =
      over_cores(row_of(id).name, signature, pattern, {.id = id, .variant = variant});
  operation.summary = summary;
  operation.loops = linalg_loops(pattern);
  operation.promotion = Promotion::linalg;
  operation.module = "linalg";
  return operation;
}

Operation named(std::string_view name, Operation operation) {
  operation.name = name;
  return operation;
}

/// A routine on an m×n matrix, whose outputs have the size k = min(m, n).
Operation rectangular(Operation operation) {
  operation.output_sizes = [](CoreSizes& size) { size["k"] = std::min(size["m"], size["n"]); };
  return operation;
}

std::vector<Operation> rows() {
  using enum PrimitiveId;
  return {
      narrowed("fabs", "The magnitude of a real number, as a float.", UfuncId::abs,
               loops_for(kinds::floats, "T->T")),
      narrowed("float_power", "As pow, in float64 or complex128.", UfuncId::pow,
               {loop_for(float64, "TT->T"), loop_for(complex128, "TT->T")}),

      over_cores("copy", "()->()", "T->T", {copy}),
      over_cores("arange", "->(n)", "->i", {iota}),
      over_cores("nonzero", "(n)->(m)", "?->i", {nonzero}),
      over_cores("sort", "(n)->(n)", "T->T", {sort}),
      over_cores("argsort", "(n)->(n)", "T->i", {argsort}),
      over_cores("searchsorted", "(n),()->()", "TT->i", {search}),
      location("argmax", UfuncId::maximum),
      location("argmin", UfuncId::minimum),

      product("matmul", "The matrix product.", "(n?,k),(k,m?)->(n?,m?)", "(n,k),(k,m)->(n,m)"),
      product("matvec", "A matrix times a vector.", "(m,n),(n)->(m)", "(m,n),(n,1)->(m,1)"),
      product("vecmat", "A conjugated vector times a matrix.", "(n),(n,m)->(m)",
              "(1,n),(n,m)->(1,m)", {.conjugate = true}),
      product("vecdot", "The dot product, conjugating the first vector.", "(n),(n)->()",
              "(1,n),(n,1)->(1,1)", {.conjugate = true}),

      // Steps of algorithms on tiles. The first two change a dense output of the factors' dtype.
      routine(add_product, "", "(n,k),(k,m)->(n,m)", "TT->T"),
      routine(subtract_product, "", "(n,k),(k,m)->(n,m)", "TT->T"),
      routine(lu_panel, "", "(m,n)->(m,n),(n)", "T->Tj"),

      routine(solve, "The x with a @ x = b, by LU with partial pivoting.", "(m,m),(m,n?)->(m,n?)",
              "TT->T"),
      routine(inv, "The inverse.", "(m,m)->(m,m)", "T->T"),
      routine(det, "The determinant.", "(m,m)->()", "T->T"),
      routine(slogdet, "The sign of the determinant, and the logarithm of its magnitude.",
              "(m,m)->(),()", "T->TR"),
      routine(cholesky, "The triangular factor of a Hermitian, positive definite matrix.",
              "(m,m)->(m,m)", "T->T"),
      routine(eigh, "The ascending eigenvalues of a Hermitian matrix, and its eigenvectors.",
              "(m,m)->(m),(m,m)", "T->RT"),
      routine(eigvalsh, "The ascending eigenvalues of a Hermitian matrix.", "(m,m)->(m)", "T->R"),
      routine(eig, "The eigenvalues and eigenvectors of any square matrix.", "(m,m)->(m),(m,m)",
              "T->CC"),
      named("eigvals", routine(eig, "The eigenvalues of any square matrix, always complex.",
                               "(m,m)->(m)", "T->C")),
      routine(schur, "A triangle, or for reals nearly one, and the unitary basis that gives it.",
              "(m,m)->(m,m),(m,m)", "T->TT"),
      named("schur_complex", routine(schur, "", "(m,m)->(m,m),(m,m)", "T->CC")),
      routine(triangular_root, "", "(m,m),()->(m,m)", "CR->C"),
      routine(triangular_sylvester, "", "(m,m),(m,m)->(m,m)", "CC->C"),
      routine(lu_factor, "L and U in one matrix, and the row exchanges.", "(m,m)->(m,m),(m)",
              "T->Tj"),
      routine(lu_solve, "Solves with the result of lu_factor.", "(m,m),(m),(m,n?)->(m,n?)",
              "TiT->T"),
      routine(solve_triangular, "Solves with one triangle.", "(m,m),(m,n?)->(m,n?)", "TT->T"),
      named("cho_solve", routine(solve_triangular, "Solves with a Cholesky factor.",
                                 "(m,m),(m,n?)->(m,n?)", "TT->T", {.cholesky = true})),
      rectangular(
          routine(qr, "Orthonormal columns and an upper triangle.", "(m,n)->(m,k),(k,n)", "T->TT")),
      rectangular(
          routine(svd, "The singular value decomposition.", "(m,n)->(m,m),(k),(n,n)", "T->TRT")),
      rectangular(
          named("svdvals", routine(svd, "The descending singular values.", "(m,n)->(k)", "T->R"))),
      rectangular(routine(lstsq, "The shortest x that minimises |a @ x - b|.",
                          "(m,n),(m,r?),()->(n,r?),(r?),(),(k)", "TTR->TRiR")),
  };
}

/// NumPy's spellings, where they are not the Array API's.
constexpr auto aliases = std::to_array<std::pair<const char*, const char*>>({
    {"absolute", "abs"},
    {"conjugate", "conj"},
    {"invert", "bitwise_invert"},
    {"bitwise_not", "bitwise_invert"},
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

/// Adds a copy of a built-in under the key "<key><suffix>", for the caller to give other
/// attributes. Pickles and the public headers find the forms by these keys, so they must stay.
Operation& add_form(Table& table, const std::string& key, const char* suffix) {
  Operation& form = table.emplace(key + suffix, table.at(key)).first->second;
  form.summary = {};
  form.id = next_operation_id();
  return form;
}

void add_forms(Table& table) {
  for (const char* key :
       {"cholesky", "cho_solve", "eigh", "eigvalsh", "searchsorted", "solve_triangular"}) {
    add_form(table, key, "_upper").computation.variant.upper = true;
  }
  for (const std::string key : {"lu_solve", "solve_triangular", "solve_triangular_upper"}) {
    add_form(table, key, "_transposed").computation.variant.transposed = true;
    Variant& adjoint = add_form(table, key, "_adjoint").computation.variant;
    adjoint.transposed = adjoint.conjugate = true;
    if (key == "lu_solve") continue;
    for (const char* trans : {"", "_transposed", "_adjoint"}) {
      add_form(table, key + trans, "_unit").computation.variant.unit_diagonal = true;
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
  reshaped("qr", "_raw", "(m,n)->(n,m),(k)").computation.variant.raw = true;
  for (DTypes& loop : reshaped("qr", "_r", "(m,n)->(k,n)").loops) loop = {loop[0], loop[0]};
}

Table make_table() {
  Table table;
  for (const UfuncRow& row : ufunc_rows) {
    if (row.id != UfuncId::none) table.emplace(row.name, ufunc(row));
  }
  for (const Operation& operation : rows()) table.emplace(operation.name, operation);
  for (const Operation& operation : builtins_with_bodies())
    table.emplace(operation.name, operation);
  add_forms(table);
  return table;
}

const Table& table() {
  // Never destroyed, so that the destructors of statics may still compute.
  static const Table& made = *new Table(make_table());
  return made;
}

}  // namespace

std::vector<DTypes> loops_for(std::string_view kinds, std::string_view pattern) {
  std::vector<DTypes> loops;
  for (const DType dtype : all_dtypes) {
    if (std::ranges::count(kinds, kind(dtype)) == 0) continue;
    // A pattern with no 'T' gives the same loop each time.
    const DTypes loop = loop_for(dtype, pattern);
    if (loops.empty() || loops.back() != loop) loops.push_back(loop);
  }
  return loops;
}

std::vector<DTypes> linalg_loops(std::string_view pattern) {
  std::vector<DTypes> loops = loops_for(kinds::inexact, pattern);
  std::erase(loops, loop_for(float16, pattern));
  return loops;
}

const Operation& builtin(std::string_view name) {
  const auto row = table().find(name);
  if (row == table().end()) fail<ValueError>("Gufunc", "there is no built-in named \"", name, '"');
  return row->second;
}

const Operation& builtin(UfuncId ufunc) {
  return builtin(ufunc == UfuncId::none ? row_of(PrimitiveId::copy).name : row_of(ufunc).name);
}

std::map<std::string, const Operation*> public_builtins() {
  std::map<std::string, const Operation*> all;
  for (const auto& [name, operation] : table()) {
    if (operation.summary.empty()) continue;
    all[operation.module.empty() ? name : text(operation.module, '.', name)] = &operation;
  }
  for (const auto& [alias, name] : aliases) all[alias] = &builtin(name);
  return all;
}

}  // namespace corewise::detail
