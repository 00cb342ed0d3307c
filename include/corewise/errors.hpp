#pragma once

#include <corewise/dims.hpp>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace corewise {

/// The base of everything Corewise throws. Each type is named after the one NumPy raises.
class COREWISE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A wrong shape, size or value, or a file whose content is refused.
class COREWISE_API ValueError : public Error {
 public:
  using Error::Error;
};

/// A wrong dtype, a forbidden cast, or a keyword that the function does not take.
class COREWISE_API TypeError : public Error {
 public:
  using Error::Error;
};

class COREWISE_API IndexError : public Error {
 public:
  using Error::Error;
};

class COREWISE_API AxisError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// A number that the dtype it must take cannot hold.
class COREWISE_API OverflowError : public Error {
 public:
  using Error::Error;
};

class COREWISE_API MemoryError : public Error {
 public:
  using Error::Error;
};

/// A back end that is unavailable, or that has no kernel for the call.
class COREWISE_API BackendError : public Error {
 public:
  using Error::Error;
};

/// A failed system call on a file.
class COREWISE_API OSError : public Error {
 public:
  OSError(const std::string& message, int code) : Error(message), code(code) {}

  int code;  ///< errno
};

/// Some matrices of a stack were singular, not positive definite, or without finite eigenvalues.
/// As in NumPy it also stands, without indices, for an operand that is no square matrix.
class COREWISE_API LinAlgError : public ValueError {
 public:
  LinAlgError(const std::string& message, std::vector<Dims> indices)
      : ValueError(message), indices(std::move(indices)) {}

  std::vector<Dims> indices;  ///< Into the loop dimensions, one for each failure, ascending.
};

}  // namespace corewise
