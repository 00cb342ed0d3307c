#pragma once

// The commonest elementary functions as instructions, for exported code, which has only the C
// library's scalar ones. The methods are those of the native back end: a reduction, then Taylor's
// series. Lanes outside a formula's domain still go to the C library.

#include "ir/program.hpp"

namespace corewise::detail::ir {

/// The same computation with exp, log, sin, cos, tan, tanh, atan and atan2 written out.
Program with_elementary_formulas(Program program);

}  // namespace corewise::detail::ir
