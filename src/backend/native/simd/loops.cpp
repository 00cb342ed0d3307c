#include "backend/native/simd/loops.hpp"

namespace corewise::detail::native::COREWISE_ISA {

// constinit, since no code here may run before the CPU has been checked.
constinit const InstructionSet loops{.name = COREWISE_ISA_NAME,
                                     .vector_bytes = vector_bytes,
                                     .cast = cast,
                                     .map = map,
                                     .elementary = elementary,
                                     .fold = fold,
                                     .in_lanes = in_lanes,
                                     .singly = singly,
                                     .tiled_product = tiled_product,
                                     .dot_product = dot_product};

}  // namespace corewise::detail::native::COREWISE_ISA
