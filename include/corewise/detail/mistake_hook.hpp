#pragma once

// Lets a language binding say what the user wrote that needs the values of a traced array.

#include <corewise/detail/api.hpp>
#include <corewise/errors.hpp>
#include <stdexcept>
#include <string>

namespace corewise::detail {

/// What such a mistake throws. Its message names the operation already.
class COREWISE_API TracedValueError : public TypeError {
 public:
  using TypeError::TypeError;
};

struct Mistake {
  std::string kind;       ///< Names a row of the table in src/operation/mistakes.cpp.
  std::string operation;  ///< What the message calls it.
};

/// From what the library can tell to what the binding can, at the moment of the mistake.
using MistakeHook = Mistake (*)(const Mistake& found);

/// For the whole process, before anything is traced.
COREWISE_API void set_mistake_hook(MistakeHook hook);

}  // namespace corewise::detail
