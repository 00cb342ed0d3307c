#pragma once

// What the headers and a language binding must know about tracing.

#include <corewise/detail/api.hpp>
#include <cstdint>

namespace corewise {

class Array;

namespace detail {

/// Whether its values are not known, since it depends on the arguments of a function being traced.
COREWISE_API bool is_traced(const Array& array);
/// Whether it is traced and stands for a plain number, such as an argument or a loop's index.
COREWISE_API bool is_traced_number(const Array& array);
/// Such a number as an array of the dtype that it has on its own. Any other array as it is.
COREWISE_API Array as_strong(const Array& array);

/// Tells apart the bodies of traced functions and of their loops. This is the one that is being
/// traced on this thread, or 0.
COREWISE_API std::uint32_t current_scope();

/// The deleter of a `WrapOptions::owner` that can tell whether anyone else still sees the memory.
/// If nobody does, a traced body that wrapped it may write to it.
struct COREWISE_API ForeignOwner {
  void operator()(const void* /*object*/) const { release(object); }

  void* object;
  void (*release)(void* object);
  bool (*is_shared)(void* object);
};

}  // namespace detail
}  // namespace corewise
