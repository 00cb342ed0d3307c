#pragma once

// Operations that come in one member for each ufunc, number of axes or variant, and so are made on
// demand. `name` is for messages, and must outlive the thread, as a literal or a built-in's name
// does.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "operation/operation.hpp"

namespace corewise::detail {

/// "(d0,...,dk-1)->()" by a reorderable ufunc. Cores must not be empty.
const Operation& reduction_of(std::string_view name, const Operation& ufunc, std::size_t rank);

/// "(n)->(n)": the running results of a binary ufunc.
const Operation& scan_of(std::string_view name, const Operation& ufunc);

/// Whether an index may be out of bounds, or the caller has made sure that none is.
enum class Bounds : std::uint8_t { unknown, kept };

/// "(d0,...,dk-1),(),...,()->()": the element at k indices.
const Operation& gather_of(std::string_view name, std::size_t rank,
                           Bounds bounds = Bounds::unknown);

/// "(),...,(),()->(d0,...,dk-1)": puts a value at k indices. With a ufunc
/// it combines the element with the value, in the value's dtype; a unary one has no value.
const Operation& scatter_of(std::string_view name, std::size_t rank,
                            const Operation* ufunc = nullptr, Bounds bounds = Bounds::unknown);

/// What a Fourier transform takes, or its inverse gives. Of n reals it has n / 2 + 1 terms.
enum class Signal : std::uint8_t { complex, even_reals, odd_reals };

constexpr Signal signal_of(bool is_real, std::int64_t n) {
  if (!is_real) return Signal::complex;
  return n % 2 == 0 ? Signal::even_reals : Signal::odd_reals;
}

/// "(n)->(m)": the transform, in the variant's direction and scaling. The signal is not empty.
const Operation& fourier_of(std::string_view name, Variant variant, Signal signal);

}  // namespace corewise::detail
