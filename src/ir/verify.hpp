#pragma once

#include "ir/program.hpp"

namespace corewise::detail::ir {

/// Throws BackendError, naming the instruction, unless the program keeps the rules of program.hpp:
///
///   - Values and indices are defined once, before they are used, and in a block around the use.
///   - Arguments and results have the number and the dtypes that the instruction calls for.
///   - A constant index lies within its local, and no input is written.
///   - `leave` stands directly in a `repeat`; `spread` and `index` only in a cooperative program.
///
/// A program that breaks one would otherwise corrupt memory, or fail in a compiler far away.
void verify(const Program& program);

}  // namespace corewise::detail::ir
