#pragma once

#include <corewise/gufunc.hpp>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "operation/operation.hpp"

namespace corewise::detail {

/// The one way that anything is computed. Nothing is written unless all arguments are valid.
void execute(const Operation& operation, std::span<const Input> inputs, const Options& options,
             std::span<Array> results);

/// For an operation with one output.
Array execute(const Operation& operation, std::initializer_list<Input> inputs,
              const Options& options = {});

/// As `execute`, but failed items are returned and not thrown: a uint8 array on the host, of the
/// loop's shape, with the status of each, or 0. Undefined if none failed. If any has
/// `ir::index_fault`, other items may be missing from it, and from the results.
[[nodiscard]] Array execute_with_flags(const Operation& operation, std::span<const Input> inputs,
                                       const Options& options, std::span<Array> results);

/// As `Scalar::store`, naming the operation if the number does not fit.
void store_number(const Operation& operation, const Scalar& number, DType dtype, void* element);

/// An uninitialised array. `strides` must be positive and leave no gaps.
Array allocate(const Backend& backend, DType dtype, const Dims& shape, const Dims& strides);

/// The same on the back end of `x`, and traced if that is.
Array allocate_beside(const Array& x, DType dtype, const Dims& shape, const Dims& strides);

/// Whether calls are being described, and not run.
bool is_explaining();

/// Adds to the explanation, which there must be.
void explain_step(const std::string& lines);

/// Adds to the explanation, if there is one that shows sources.
void explain_source(const std::function<std::string()>& source);

/// To be called before a value is read on the host. Under `explain` there are no values, so this
/// ends the explanation; and a traced array is refused.
void require_values(const Array& array);

}  // namespace corewise::detail
