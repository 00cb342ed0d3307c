#pragma once

#include <span>
#include <string_view>

#include "operation/plan.hpp"

namespace corewise::detail {

/// While one lives, calls on this thread that involve an array it holds are given to it, and not
/// run. All others run as ever, even under `explain`.
class Recorder {
 public:
  Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  virtual ~Recorder();

  /// This thread's innermost, or null.
  static Recorder* current();

  /// Of the function that it traces.
  virtual std::string_view name() const = 0;
  virtual bool holds(const ArrayState& array) const = 0;
  virtual void record(const Arguments& arguments, std::span<Array> results) = 0;
  /// An array that it holds. `strides` must be positive and leave no gaps.
  virtual Array allocate(const Backend& backend, DType dtype, const Dims& shape,
                         const Dims& strides) = 0;

 private:
  Recorder* outer_;
  Explanation* suspended_;
};

/// For a traced array that is used outside the function that it belongs to.
[[noreturn]] void refuse_stray(std::string_view function);

}  // namespace corewise::detail
