// The functions of linalg that only choose among gufuncs.

#include <array>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "api/compose.hpp"
#include "operation/engine.hpp"

namespace corewise::linalg {
namespace {

template <class Result>
Result call_builtin(std::string_view name, std::initializer_list<Input> inputs,
                    const Options& options) {
  std::array<Array, sizeof(Result) / sizeof(std::array<Array, 1>)> results;
  detail::execute(detail::builtin(name), std::span(inputs), options, results);
  return std::apply([](auto&... each) { return Result{std::move(each)...}; }, results);
}

std::string_view suffix_for(Trans trans) {
  return trans == Trans::N ? "" : (trans == Trans::T ? "_transposed" : "_adjoint");
}

}  // namespace

Array lu_solve(const LuFactorResult& factors, const Array& b, Trans trans, const Options& options) {
  return call_builtin<Array>(detail::text("lu_solve", suffix_for(trans)),
                             {factors.lu, factors.piv, b}, options);
}

Array solve_triangular(const Array& a, const Array& b, const Triangular& form,
                       const Options& options) {
  return call_builtin<Array>(
      detail::text("solve_triangular", form.lower ? "" : "_upper", suffix_for(form.trans),
                   form.unit_diagonal ? "_unit" : ""),
      {a, b}, options);
}

Array cho_solve(const CholeskyFactor& factor, const Array& b, const Options& options) {
  return call_builtin<Array>(factor.lower ? "cho_solve" : "cho_solve_upper", {factor.c, b},
                             options);
}

QRResult qr(const Array& a, QRMode mode, const Options& options) {
  if (mode == QRMode::r) return {.Q = {}, .R = call_builtin<Array>("qr_r", {a}, options)};
  const char* name =
      mode == QRMode::reduced ? "qr" : (mode == QRMode::raw ? "qr_raw" : "qr_complete");
  return call_builtin<QRResult>(name, {a}, options);
}

SVDResult svd(const Array& a, bool full_matrices, const Options& options) {
  return call_builtin<SVDResult>(full_matrices ? "svd" : "svd_reduced", {a}, options);
}

LstsqResult lstsq(const Array& a, const Array& b, const std::optional<Input>& rcond,
                  const Options& options) {
  return call_builtin<LstsqResult>("lstsq", {a, b, rcond.value_or(nan)}, options);
}

}  // namespace corewise::linalg
