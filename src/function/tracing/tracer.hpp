#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "function/trace.hpp"
#include "function/tracing/numbers.hpp"
#include "operation/recorder.hpp"

namespace corewise::detail::function {

/// Records a Trace. What involves no traced array is computed on the spot, and becomes a constant
/// when a step reads it. An ordinary array that a step writes to is traced from then on. It must
/// be one that the same body made, since its own elements stay as they were.
class Tracer final : public Recorder {
 public:
  /// What the body is a function of. Only items can be at different stages of a loop.
  enum class Subject : std::uint8_t { item, whole_arrays };

  Tracer(std::string name, Subject subject);

  /// The one that is recording on this thread, or null.
  static Tracer* current() { return static_cast<Tracer*>(Recorder::current()); }

  /// What stands for the next argument, with its range if it is a number. All come before anything
  /// else.
  Array add_input(ArrayState like, std::optional<Range> range);
  /// A traced copy, row-major.
  Array copy_of(const Array& array, DType dtype);
  /// The literal as a traced number.
  Array number(const Scalar& value);
  Numbers& numbers() { return numbers_; }
  /// Whether the array is the whole of a temporary, row-major.
  bool is_whole_temporary(const Array& array) const;

  /// Records `carried = body()` as a loop. `condition` is undefined, or one of the carried arrays.
  void repeat(std::int64_t limit, const Array& condition, const std::vector<Array>& carried,
              const std::function<std::vector<Array>()>& body);

  /// Whether the item is still in the innermost loop that it can leave. Undefined if there is none.
  Array is_active() const;

  Trace finish(const std::vector<Array>& results) &&;

  std::string_view name() const override { return name_; }
  bool holds(const ArrayState& array) const override;
  void record(const Arguments& arguments, std::span<Array> results) override;
  Array allocate(const Backend& backend, DType dtype, const Dims& shape,
                 const Dims& strides) override;
  std::uint32_t scope() const override { return scopes_.back().number; }
  void check_writable(const ArrayState& array) const override;
  Array as_strong(const Array& number) override { return numbers_.as_array(number); }
  Array limited(const Array& number, DType dtype, bool upward) override {
    return numbers_.limited(number, dtype, upward);
  }

 private:
  /// What a buffer stands for at present.
  struct Binding {
    Buffer buffer;  ///< Kept, so that no other gets its address.
    StorageId storage;
    std::int64_t origin;  ///< The buffer's offset at which the storage begins.
    std::uint32_t scope;
  };
  /// The function's body, or a loop's.
  struct Scope {
    std::uint32_t number;
    Array condition = {};
    std::vector<Step> steps = {};
  };

  Array bind(ArrayState state, Storage storage);
  const Binding& binding_of(const ArrayState& array) const;
  Array as_traced(const Array& array);
  void prepare_output(const Array& out, bool overwrites);
  Place place_of(const ArrayState& array, Layout layout) const;
  void add_step(const Arguments& given, std::span<Array> results, const Array& active);
  [[noreturn]] void refuse_outside_write() const;

  std::string name_;
  Subject subject_;
  Numbers numbers_{name_};
  Trace trace_;
  std::map<void*, Binding> bindings_;
  std::vector<Scope> scopes_;
  std::int64_t recorded_ = 0;
  std::multimap<std::size_t, Array> constants_;  ///< The small ones, by a hash of their elements.
  bool is_carrying_ = false;                     ///< It is recording the end of a loop's round.
};

}  // namespace corewise::detail::function
