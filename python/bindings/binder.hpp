#pragma once

// Binds a function with every argument by position. The package adds keywords, defaults and
// documentation.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "array_classes.hpp"

namespace corewise::python {

/// What stands in for a parameter while the function runs.
template <class T>
using Argument = std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>;

inline nb::object view_object(const Array& view, const Array& viewed, nb::handle viewed_object) {
  if (&view.state() == &viewed.state()) return nb::borrow(viewed_object);
  nb::object object = make_ndarray(view);
  set_base(object, viewed_object);
  return object;
}

class Binder {
 public:
  enum class Results : std::uint8_t {
    arrays,
    values,  ///< One without dimensions stands for one of NumPy's scalars.
    views,   ///< Of the first argument. If it is handed back whole, so is its object.
  };

  Binder(nb::module_& module, Results results) : module_(module), results_(results) {}

  template <class Result, class... Parameters>
  void operator()(const char* name, Result (*function)(Parameters...)) const {
    module_.def(name, [name, function, results = results_](const nb::args& given) {
      auto arguments = naming(name, [&] {
        if (given.size() != sizeof...(Parameters)) refuse("every argument", given);
        return [&]<std::size_t... I>(std::index_sequence<I...>) {
          return std::tuple{from<Argument<std::decay_t<Parameters>>>(given[I])...};
        }(std::index_sequence_for<Parameters...>{});
      });
      const std::optional<Held> viewed =
          results == Results::views ? held_by(given[0]) : std::nullopt;
      if constexpr (std::is_same_v<std::tuple_element_t<0, decltype(arguments)>, Array>) {
        if (viewed && viewed->is_scalar) std::get<0>(arguments) = viewable(*viewed);
      }
      if constexpr (std::is_void_v<Result>) {
        std::apply(function, arguments);
      } else {
        const Result result = std::apply(function, arguments);
        if constexpr (std::is_same_v<Result, Array>) {
          if (viewed && detail::share_block(result, viewed->array))
            return view_object(result, viewed->array, given[0]);
        }
        return to_python(result, results == Results::values);
      }
    });
  }

 private:
  template <class T>
  static nb::object to_python(const T& value, bool scalars) {
    if constexpr (std::is_same_v<T, Array>) {
      if (!value.defined()) return nb::none();
      return scalars ? make_value(value) : make_ndarray(value);
    } else if constexpr (std::is_same_v<T, std::vector<Array>>) {
      nb::list arrays;
      for (const Array& array : value) arrays.append(to_python(array, scalars));
      return nb::tuple(arrays);
    } else if constexpr (std::is_same_v<T, DType>) {
      return nb::borrow(dtype_object(value));
    } else if constexpr (std::is_same_v<T, Dims>) {
      return tuple_of(value);
    } else {
      return nb::cast(value);
    }
  }

  nb::module_& module_;
  Results results_;
};

using Integer = std::int64_t;
using MaybeInteger = std::optional<Integer>;
using MaybeDType = std::optional<DType>;
using MaybeOperand = std::optional<Operand>;

inline std::optional<Input> maybe_input(const MaybeOperand& operand) {
  return operand ? std::optional<Input>(*operand) : std::nullopt;
}

/// For a value that is stored or used as a float, and so may be an integer past 64 bits.
inline std::optional<Input> maybe_float(const MaybeOperand& operand) {
  return operand ? std::optional(operand->input()) : std::nullopt;
}

}  // namespace corewise::python
