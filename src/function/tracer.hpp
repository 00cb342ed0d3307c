#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "function/trace.hpp"
#include "operation/recorder.hpp"

namespace corewise::detail::function {

/// Records a Trace. What involves no traced array is computed on the spot, and becomes a constant
/// when a step reads it. An ordinary array that a step writes to is traced from then on, and its
/// own elements stay as they were.
class Tracer final : public Recorder {
 public:
  explicit Tracer(std::string name) : name_(std::move(name)) {}

  /// The one that is recording on this thread, or null.
  static Tracer* current() { return static_cast<Tracer*>(Recorder::current()); }

  /// What stands for the next argument. All come before anything else.
  Array add_input(ArrayState like);
  /// A traced copy, row-major.
  Array copy_of(const Array& array, DType dtype, Traced as = Traced::array);
  /// Whether the array is the whole of a temporary, row-major.
  bool is_whole_temporary(const Array& array) const;

  /// Records `carried = body()` as a loop. `condition` is undefined, or one of the carried arrays.
  void repeat(std::int64_t limit, const Array& condition, const std::vector<Array>& carried,
              const std::function<std::vector<Array>()>& body);

  /// That of the innermost loop that has one, if it is a single flag. Otherwise undefined.
  Array innermost_condition() const;

  Trace finish(const std::vector<Array>& results) &&;

  std::string_view name() const override { return name_; }
  bool holds(const ArrayState& array) const override;
  void record(const Arguments& arguments, std::span<Array> results) override;
  Array allocate(const Backend& backend, DType dtype, const Dims& shape,
                 const Dims& strides) override;

 private:
  /// What a buffer stands for at present.
  struct Binding {
    Buffer buffer;  ///< Kept, so that no other gets its address.
    StorageId storage;
    std::int64_t origin;  ///< The buffer's offset at which the storage begins.
    int scope;
  };
  /// The function's body, or a loop's.
  struct Scope {
    int number = 0;
    Array condition = {};
    std::vector<Step> steps = {};
  };

  Array bind(ArrayState state, Storage storage);
  const Binding& binding_of(const ArrayState& array) const;
  Array as_traced(const Array& array);
  void prepare_output(const Array& out, bool overwrites);
  Place place_of(const ArrayState& array, Layout layout) const;
  Step step_for(const Arguments& arguments, const Plan& plan, std::vector<Place> places) const;

  std::string name_;
  Trace trace_;
  std::map<void*, Binding> bindings_;
  std::vector<Scope> scopes_{1};
  int scopes_opened_ = 0;
  std::int64_t recorded_ = 0;
  std::multimap<std::size_t, Array> constants_;  ///< The small ones, by a hash of their elements.
  bool is_carrying_ = false;                     ///< It is recording the end of a loop's round.
};

}  // namespace corewise::detail::function
