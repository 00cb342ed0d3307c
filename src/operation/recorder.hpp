#pragma once

#include <corewise/detail/line_hook.hpp>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "operation/plan.hpp"

namespace corewise::detail {

struct Draws;
struct RandomStream;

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
  /// Where the user's code is now, as "filter.py:31". Empty if that is not known, as in C++.
  std::string line() const;
  virtual bool holds(const ArrayState& array) const = 0;
  /// The elements of an array that it holds, if the trace serves only one point. Else undefined.
  virtual Array values_of(const Array& array) = 0;
  virtual void record(const Arguments& arguments, std::span<Array> results) = 0;
  /// An array that it holds. `strides` must be positive and leave no gaps.
  virtual Array allocate(const Backend& backend, DType dtype, const Dims& shape,
                         const Dims& strides) = 0;

  /// As `current_scope()`.
  virtual std::uint32_t scope() const = 0;
  /// Throws unless the body may write to this array, which it does not hold.
  virtual void check_writable(const ArrayState& array) const = 0;

  // For a traced number: `as_strong`, and the integer held to the range of `dtype` on one side.
  virtual Array as_strong(const Array& number) = 0;
  virtual Array limited(const Array& number, DType dtype, bool upward) = 0;

  // For a captured generator: its key, and the indices of the loops that are open inside `scope`.
  // If that is not one of this function's, all its loops count.
  virtual Draws& draws_from(const std::shared_ptr<RandomStream>& stream) = 0;
  virtual std::vector<Array> rounds_within(std::uint32_t scope) const = 0;

 protected:
  /// The one that was recording when this began, or null.
  Recorder* outer() const { return outer_; }

 private:
  LineFinder find_line_;
  Recorder* outer_;
  Explanation* suspended_;
};

/// While one lives, steps are recorded as written at this line. It is for steps made of another.
class AtLine {
 public:
  explicit AtLine(const std::string& line);
  AtLine(const AtLine&) = delete;
  AtLine& operator=(const AtLine&) = delete;
  ~AtLine();

 private:
  const std::string* outer_;
};

/// While one lives this thread records nothing. It is for the library's own work on real elements.
class Unrecorded {
 public:
  Unrecorded();
  Unrecorded(const Unrecorded&) = delete;
  Unrecorded& operator=(const Unrecorded&) = delete;
  ~Unrecorded();

 private:
  Recorder* suspended_;
};

/// For a traced array that is used outside the function that it belongs to.
[[noreturn]] void refuse_stray(std::string_view function);

}  // namespace corewise::detail
