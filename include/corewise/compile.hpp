#pragma once

// A gufunc, fixed for the dtypes and core sizes of some example arguments: compiled now, or written
// out as C. The examples' values do not matter. An argument that has fewer axes of the stack than
// another is taken to be shared by all items.
//
// In place of a gufunc, each takes any function of arrays. The examples are then one item.

#include <array>
#include <concepts>
#include <corewise/function.hpp>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace corewise {

struct ExportOptions {
  /// Of the files and the functions. It must be an identifier that is free in C and C++.
  std::string name;
  std::string directory = ".";  ///< It is made if need be.
};

/// The paths of `name.c` and `name.h`.
struct ExportedFiles {
  std::string source;
  std::string header;
};

namespace detail {

COREWISE_API std::shared_ptr<const Operation> compile(const Gufunc& gufunc,
                                                      std::span<const Input> examples);
COREWISE_API ExportedFiles export_c(const Gufunc& gufunc, std::span<const Input> examples,
                                    const ExportOptions& options);

/// The gufunc whose cores are the whole of these arguments.
COREWISE_API std::shared_ptr<const Operation> define_for_item(const std::string& name,
                                                              TracedBody body,
                                                              std::span<const Input> item);
COREWISE_API void check_example_count(std::size_t inputs, std::size_t examples);

template <class Result, class... Inputs>
Ufunc<Result, Inputs...> as_gufunc(const Ufunc<Result, Inputs...>& gufunc,
                                   std::span<const Input> /*examples*/) {
  return gufunc;
}

inline Gufunc as_gufunc(const Gufunc& gufunc, std::span<const Input> /*examples*/) {
  return gufunc;
}

template <class F>
  requires(!std::derived_from<F, Gufunc>)
auto as_gufunc(F body, std::span<const Input> examples) {
  using Body = TraceableFor<F>;
  check_example_count(Body::inputs, examples.size());
  return typename Body::Gufunc(define_for_item("function", Body::wrap(std::move(body)), examples));
}

}  // namespace detail

/// Does all tracing and compiling now, and returns a gufunc for stacks of any length. It throws for
/// arguments with other dtypes or core sizes.
///
/// On the host, with `out` and after `set_num_threads(1)`, a call of it allocates nothing, takes no
/// lock and starts no thread. docs/realtime.md has the limits of that promise.
template <class F, std::convertible_to<Input>... Arguments>
auto compile(const F& f, const Arguments&... arguments) {
  const std::array<Input, sizeof...(Arguments)> examples{Input(arguments)...};
  const auto general = detail::as_gufunc(f, examples);
  return std::remove_const_t<decltype(general)>(detail::compile(general, examples));
}

/// Writes the gufunc as a C99 source and header that need only libm. After the examples comes the
/// name, or ExportOptions.
///
///     export_c(track, x0, zs, "track");
template <class F, class... Arguments>
ExportedFiles export_c(const F& f, const Arguments&... examples_and_name) {
  constexpr std::size_t count = sizeof...(Arguments) - 1;
  const auto all = std::tie(examples_and_name...);
  const auto examples = [&]<std::size_t... I>(std::index_sequence<I...>) {
    return std::array<Input, count>{Input(std::get<I>(all))...};
  }(std::make_index_sequence<count>{});
  const auto& last = std::get<count>(all);
  static_assert(std::is_constructible_v<std::string, decltype(last)> ||
                    std::is_same_v<decltype(last), const ExportOptions&>,
                "corewise::export_c: the last argument must be the name, or ExportOptions");
  ExportOptions options;
  if constexpr (std::is_constructible_v<std::string, decltype(last)>) {
    options.name = last;
  } else {
    options = last;
  }
  return detail::export_c(detail::as_gufunc(f, examples), examples, options);
}

}  // namespace corewise
