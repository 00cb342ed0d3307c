// Repeats what write_cases.py did under NumPy, and expects the same values, dtypes, shapes,
// strides and exception types.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "numpy/case.hpp"

namespace test {
namespace {

using Arrays = std::vector<Array>;
template <class T>
using In = np::View<const T, 1>;
template <class T>
using Out = np::View<T, 1>;

/// The gufuncs of NumPy's own test module.
std::map<std::string, np::Gufunc> user_gufuncs() {
  const auto cross = []<class T>(In<T> a, In<T> b, Out<T> c) {
    for (int i = 0; i < 3; ++i)
      c[i] = (a[(i + 1) % 3] * b[(i + 2) % 3]) - (a[(i + 2) % 3] * b[(i + 1) % 3]);
  };
  const auto cumsum = []<class T>(In<T> a, Out<T> sums) {
    for (std::int64_t i = 0; i < a.size(); ++i) sums[i] = a[i] + (i > 0 ? sums[i - 1] : 0);
  };
  const auto innerwt = []<class T>(In<T> a, In<T> b, In<T> w, T& sum) {
    sum = 0;
    for (std::int64_t i = 0; i < a.size(); ++i) sum += a[i] * b[i] * w[i];
  };
  const auto convolve = [](In<double> a, In<double> b, Out<double> c) {
    for (double& term : c) term = 0;
    for (std::int64_t i = 0; i < a.size(); ++i) {
      for (std::int64_t j = 0; j < b.size(); ++j) c[i + j] += a[i] * b[j];
    }
  };
  const auto full_length = [](np::CoreSizes& sizes) { sizes["p"] = sizes["m"] + sizes["n"] - 1; };
  return {{"cross1d", np::gufunc<std::int64_t, double>("(3),(3)->(3)", cross)},
          {"cumsum", np::gufunc<std::int64_t, double>("(i)->(i)", cumsum)},
          {"innerwt", np::gufunc<std::int64_t, double>("(i),(i),(i)->()", innerwt)},
          {"conv1d_full", np::gufunc("(m),(n)->(p)", convolve, {.sizes = full_length})}};
}

Arrays call_gufunc(const Case& c) {
  static const std::map<std::string, np::Gufunc> defined = user_gufuncs();
  const std::string name = c.name + (c.flag("upper") ? "_upper" : "");
  const np::Gufunc gufunc = defined.contains(name) ? defined.at(name) : np::Gufunc(name.c_str());
  std::vector<np::Input> inputs;
  for (std::size_t i = 0; i < c.inputs.size(); ++i) inputs.push_back(c.input(i));
  Arrays results(gufunc.nout());
  gufunc.call(inputs, c.options, results);
  return results;
}

Array index(const Array& x, const Dims& entries) {
  const auto bound = [&](std::size_t i) {
    return entries[i] == 99 ? std::nullopt : std::optional(entries[i]);
  };
  std::vector<np::Index> indices;
  for (std::size_t i = 0; i < entries.size(); i += 4) {
    const std::array<np::Index, 4> kinds{
        entries[i + 1], Slice{bound(i + 1), bound(i + 2), entries[i + 3]}, ellipsis, newaxis};
    indices.push_back(kinds.at(entries[i]));
  }
  return x[indices];
}

Array call_on_nans(const Case& c) {
  const Array& x = c.array();
  const std::optional<std::int64_t> axis = c.options.axis;
  const bool keepdims = c.options.keepdims;
  const auto ddof = static_cast<double>(c.number("ddof").value_or(0));
  if (c.name == "nanvar") return np::nanvar(x, {.axis = c.axes(), .keepdims = keepdims}, ddof);
  if (c.name == "nanstd") return np::nanstd(x, {.axis = c.axes(), .keepdims = keepdims}, ddof);
  if (c.name == "nanargmax") return np::nanargmax(x, axis, keepdims);
  if (c.name == "nanargmin") return np::nanargmin(x, axis, keepdims);
  if (c.name == "nancumsum") return np::nancumsum(x, {.axis = axis});
  if (c.name == "nancumprod") return np::nancumprod(x, {.axis = axis});
  if (c.name == "nanpercentile") return np::nanpercentile(x, c.input(1), c.axes(), keepdims);
  return np::nan_to_num(x, {.nan = c.number("nan").value_or(0),
                            .posinf = c.number("posinf"),
                            .neginf = c.number("neginf")});
}

/// Nothing if the case is of another function.
std::optional<Arrays> call_composition(const Case& c) {
  using Unary = Array (*)(const Array&);
  static const std::map<std::string, Unary> unary{{"argwhere", np::argwhere},
                                                  {"atleast_1d", np::atleast_1d},
                                                  {"atleast_2d", np::atleast_2d},
                                                  {"fliplr", np::fliplr},
                                                  {"flipud", np::flipud}};
  if (unary.contains(c.name)) return Arrays{unary.at(c.name)(c.array())};
  const std::int64_t axis = c.options.axis.value_or(0);
  if (c.name == "copy") return Arrays{np::copy(c.array())};
  if (c.name == "around") return Arrays{np::around(c.array())};
  if (c.name == "angle") return Arrays{np::angle(c.array(), c.flag("deg"))};
  if (c.name == "ptp") return Arrays{np::ptp(c.array(), axis, c.options.keepdims)};
  if (c.name == "percentile") return Arrays{np::percentile(c.array(), c.input(1))};
  if (c.name == "inner") return Arrays{np::inner(c.array(0), c.array(1))};
  if (c.name == "vdot") return Arrays{np::vdot(c.array(0), c.array(1))};
  if (c.name == "append") return Arrays{np::append(c.array(0), c.array(1), c.options.axis)};
  if (c.name == "column_stack") return Arrays{np::column_stack({c.array(0), c.array(1)})};
  if (c.name == "ix_") return np::ix_({c.array(0), c.array(1)});
  if (c.name == "unravel_index") return np::unravel_index(c.array(), c.integers.at("shape"));
  if (c.name == "ascontiguousarray") {
    const Array result = np::ascontiguousarray(c.array(), c.options.dtype);
    EXPECT_TRUE(result.c_contiguous());
    return Arrays{result};
  }
  if (c.integers.contains("indices_or_sections")) {
    const Dims& cuts = c.integers.at("indices_or_sections");
    if (c.name == "split_at")
      return np::split(c.array(), std::vector(cuts.begin(), cuts.end()), axis);
    return c.name == "split" ? np::split(c.array(), cuts[0], axis)
                             : np::array_split(c.array(), cuts[0], axis);
  }
  if (c.name == "divmod") {
    const auto [quotient, remainder] = np::divmod(c.input(0), c.input(1));
    return Arrays{quotient, remainder};
  }
  if (c.name == "fill_diagonal") {
    np::fill_diagonal(c.array(0), c.array(1));
    return Arrays{c.array(0)};
  }
  if (c.name == "bincount") {
    return Arrays{np::bincount(c.array(), {.weights = c.inputs.size() > 1 ? c.array(1) : Array{},
                                           .minlength = c.integers.at("minlength")[0]})};
  }
  if (c.name == "interp") {
    np::InterpOptions ends;
    if (c.inputs.size() > 3) ends = {.left = c.input(3), .right = c.input(4)};
    return Arrays{np::interp(c.array(0), c.array(1), c.array(2), ends)};
  }
  if (c.name == "logspace") {
    return Arrays{np::logspace(c.input(0), c.input(1), c.integers.at("num")[0],
                               {.endpoint = c.flag("endpoint"), .base = c.integers.at("base")[0]})};
  }
  return std::nullopt;
}

Arrays call(const Case& c) {
  using Reduction = Array (*)(const Array&, const np::ReduceOptions&);
  static const std::map<std::string, Reduction> reductions{
      {"sum", np::sum},       {"prod", np::prod},       {"max", np::max},
      {"min", np::min},       {"all", np::all},         {"any", np::any},
      {"mean", np::mean},     {"amax", np::amax},       {"amin", np::amin},
      {"nansum", np::nansum}, {"nanprod", np::nanprod}, {"nanmean", np::nanmean},
      {"nanmax", np::nanmax}, {"nanmin", np::nanmin}};
  const np::Options& options = c.options;
  if (reductions.contains(c.name)) {
    return {reductions.at(c.name)(
        c.array(), {.axis = c.axes(), .dtype = options.dtype, .keepdims = options.keepdims})};
  }
  if (c.name.starts_with("nan")) return {call_on_nans(c)};
  if (std::optional<Arrays> results = call_composition(c)) return *results;
  const std::int64_t axis = options.axis.value_or(0);
  if (c.name == "astype")
    return {c.array().astype(options.dtype.value_or(np::bool_), options.casting)};
  if (c.name == "index") return {index(c.array(), c.integers.at("entries"))};
  if (c.name == "reshape") return {np::reshape(c.array(), c.integers.at("shape"))};
  if (c.name == "broadcast_to") return {np::broadcast_to(c.array(), c.integers.at("shape"))};
  if (c.name == "expand_dims") return {np::expand_dims(c.array(), axis)};
  if (c.name == "stack") return {np::stack({c.array(0), c.array(1)}, axis)};
  if (c.name == "concat") return {np::concat({c.array(0), c.array(1), c.array(2)}, axis)};
  if (c.name == "take") return {np::take(c.array(0), c.array(1), options.axis)};
  if (c.name == "sort") return {np::sort(c.array(), axis)};
  if (c.name == "argsort") return {np::argsort(c.array(), axis)};
  if (c.name == "median") return {np::median(c.array(), c.axes())};
  if (c.name == "searchsorted")
    return {np::searchsorted(c.array(0), c.array(1),
                             c.flag("right") ? np::Side::right : np::Side::left)};
  if (c.name != "load") return call_gufunc(c);
  const TemporaryFolder folder;
  const std::vector<std::uint8_t> content = c.array().to_vector<std::uint8_t>();
  return {np::load(folder.write("x.npy", {content.begin(), content.end()}))};
}

std::string call_for_text(const Case& c) {
  if (c.name == "str") return np::to_string(c.array());
  if (c.name == "repr") return np::repr(c.array());
  const TemporaryFolder folder;
  np::save(folder.path("x.npy"), c.array());
  return folder.read("x.npy");
}

/// Empty if they agree. With `ulps` above 0 zeros may differ in sign, and errors are measured
/// against the largest finite value, or in elementwise results against the value itself.
std::string compare_values(const Array& got, const Array& wanted, double ulps) {
  if (np::kind(got.dtype()) != 'f' && np::kind(got.dtype()) != 'c') {
    return got.to_vector<std::uint64_t>() == wanted.to_vector<std::uint64_t>() ? ""
                                                                               : "other values";
  }
  const std::vector<Complex> ours = got.to_vector<Complex>();
  const std::vector<Complex> theirs = wanted.to_vector<Complex>();
  double floor = 0;
  for (const Complex& value : theirs) {
    if (ulps > 4 && std::isfinite(std::abs(value))) floor = std::max(floor, std::abs(value));
  }
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const double allowed = ulps * epsilon(got.dtype()) * std::max(floor, std::abs(theirs[i]));
    const auto agree = [&](double a, double b) {
      if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
      if (a == b) return ulps > 0 || std::signbit(a) == std::signbit(b);
      return std::isfinite(b) && std::abs(a - b) <= allowed;
    };
    if (!agree(ours[i].real(), theirs[i].real()) || !agree(ours[i].imag(), theirs[i].imag())) {
      return "element " + std::to_string(i) + ": " + testing::PrintToString(ours[i]) + " for " +
             testing::PrintToString(theirs[i]);
    }
  }
  return "";
}

std::string compare(const Array& got, const Array& wanted, const Case& c) {
  if (got.dtype() != wanted.dtype() || got.shape() != wanted.shape()) {
    return std::string(np::name(got.dtype())) + np::to_string(got.shape()) + " for " +
           std::string(np::name(wanted.dtype())) + np::to_string(wanted.shape());
  }
  for (std::int64_t axis = 0; c.same_strides && got.size() > 0 && axis < got.ndim(); ++axis) {
    if (got.shape(axis) == 1 || got.strides()[axis] == wanted.strides()[axis]) continue;
    return "strides " + np::to_string(got.strides()) + " for " + np::to_string(wanted.strides());
  }
  return compare_values(got, wanted, c.ulps);
}

std::string type_of(const np::Error& error) {
  if (dynamic_cast<const np::LinAlgError*>(&error) != nullptr) return "LinAlgError";
  if (dynamic_cast<const np::AxisError*>(&error) != nullptr) return "AxisError";
  if (dynamic_cast<const np::IndexError*>(&error) != nullptr) return "IndexError";
  if (dynamic_cast<const np::OverflowError*>(&error) != nullptr) return "OverflowError";
  if (dynamic_cast<const np::TypeError*>(&error) != nullptr) return "TypeError";
  return dynamic_cast<const np::ValueError*>(&error) != nullptr ? "ValueError" : "another error";
}

/// Empty if we do as NumPy did.
std::string replay(const Case& c) try {
  if (c.text) {
    const std::string text = call_for_text(c);
    return text == *c.text ? "" : "got\n" + text + "\nwanted\n" + *c.text;
  }
  const Arrays results = call(c);
  if (!c.error.empty()) return "no " + c.error;
  if (results.size() != c.values.size()) return std::to_string(results.size()) + " results";
  std::string differences;
  for (std::size_t i = 0; i < c.values.size(); ++i)
    differences += compare(results.at(i), c.values[i], c);
  return differences;
} catch (const np::Error& error) {
  if (type_of(error) == c.error) return "";
  return type_of(error) + " (" + error.what() + ") for " + (c.error.empty() ? "a result" : c.error);
}

class AsNumPy : public testing::TestWithParam<const char*> {};

TEST_P(AsNumPy, EveryCase) {
  std::ifstream file(std::string(NUMPY_CASES "/") + GetParam() + ".txt");
  int cases = 0;
  int failures = 0;
  for (std::string description, line; std::getline(file, description) && std::getline(file, line);
       ++cases) {
    const std::string difference = replay(Case(line));
    if (!difference.empty() && ++failures <= 40)
      ADD_FAILURE() << description << " -> " << difference;
  }
  EXPECT_GT(cases, 100);
  EXPECT_EQ(failures, 0) << "of " << cases;
}

INSTANTIATE_TEST_SUITE_P(, AsNumPy,
                         testing::Values("elementwise", "casts", "ufunc_keywords",
                                         "gufunc_keywords", "reductions", "manipulation",
                                         "ordering", "nans", "compositions", "linalg", "printing",
                                         "files"),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace test
