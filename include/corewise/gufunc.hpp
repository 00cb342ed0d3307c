#pragma once

#include <array>
#include <atomic>
#include <corewise/array.hpp>
#include <corewise/detail/results.hpp>
#include <corewise/reduction.hpp>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace corewise {

class Gufunc;

namespace detail {
struct Operation;
const Operation& operation_behind(const Gufunc& gufunc);
}  // namespace detail

/// What a linear algebra routine does about matrices it cannot handle. Either way their results
/// are NaN and all others are computed.
enum class Errors : std::uint8_t {
  raise,  ///< Throw LinAlgError afterwards.
  nan,
};

/// One array for each output, or a single array. `Array{}` leaves that output to be allocated.
using Outputs = detail::SmallVector<Array, 2>;

/// The keywords of every ufunc and gufunc, as in NumPy. C++ wants them named in this order.
struct Options {
  /// Where to write. It may overlap an input, have another dtype, or add loop dimensions.
  Outputs out = {};
  /// A bool mask over the loop dimensions. Items it excludes are not computed: `out` keeps its
  /// values there, and an allocated output holds zeros.
  Array where = {};
  /// For each operand, the axes that hold its core dimensions.
  std::vector<Dims> axes = {};
  /// The axis of the one core dimension that all operands share.
  std::optional<std::int64_t> axis = {};
  /// Keeps the inputs' core dimensions, with size 1, in outputs that have none.
  bool keepdims = false;
  /// The dtype of the outputs, and so of the computation.
  std::optional<DType> dtype = {};
  /// The dtype of each operand in the computation; `std::nullopt` leaves one open.
  std::vector<std::optional<DType>> signature = {};
  Casting casting = Casting::same_kind;
  Order order = Order::K;
  Errors errors = Errors::raise;
};

/// A function of core arrays that broadcasts over the remaining, loop, dimensions.
/// An elementwise ufunc is one whose cores are all empty.
class COREWISE_API Gufunc {
 public:
  /// The built-in of that name. It is looked up at first use, so static initialisers may call it.
  constexpr explicit Gufunc(const char* builtin) noexcept : builtin_(builtin) {}
  explicit Gufunc(std::shared_ptr<const detail::Operation> defined);
  Gufunc(const Gufunc& other);
  Gufunc& operator=(const Gufunc& other);
  ~Gufunc() = default;

  /// This text and the signature last as long as the process.
  std::string_view name() const;
  /// Such as "(m,n),(n)->(m)".
  std::string_view signature() const;
  std::size_t nin() const;
  std::size_t nout() const;
  /// The dtypes of each loop, inputs first, in the order that promotion tries them.
  std::vector<std::vector<DType>> types() const;

  /// One sentence on what a built-in computes.
  std::string_view summary() const;
  /// What `reduce` gives for no elements, if anything.
  std::optional<Scalar> identity() const;

  /// Combines the elements along `options.axis`, by default all, with a built-in binary ufunc.
  /// One whose result depends on the order, such as `subtract`, takes at most one axis.
  Array reduce(const Array& x, const ReduceOptions& options = {}) const;
  /// The running results of `reduce`, by default along the first axis.
  Array accumulate(const Array& x, const ScanOptions& options = {}) const;
  /// `reduce` of each run of slices from one index to the next, or to the end, by default along the
  /// first axis. Where the next is not larger, the result is the one slice.
  Array reduceat(const Array& x, const Array& indices, const ScanOptions& options = {}) const;
  /// A binary ufunc on every pair of elements. The axes of `a` come first.
  Array outer(const Array& a, const Array& b, const Options& options = {}) const;
  /// `x[selectors] = f(x[selectors], value)` for a built-in ufunc, one index after another, so
  /// that a repeated index counts each time. A unary one takes no value.
  void at(const Array& x, const std::vector<Selector>& selectors,
          const std::optional<Input>& value = {}) const;

  /// A call whose number of operands is known only at run time. Fills `results`, `nout()` long.
  void call(std::span<const Input> inputs, const Options& options, std::span<Array> results) const;

 private:
  friend const detail::Operation& detail::operation_behind(const Gufunc& gufunc);

  const detail::Operation& operation() const;

  const char* builtin_ = nullptr;
  std::shared_ptr<const detail::Operation> defined_;
  std::string_view name_;  ///< Of one that is defined, as is the signature.
  std::string_view signature_;
  mutable std::atomic<const detail::Operation*> operation_ = nullptr;
};

/// A Gufunc called like a function. `Result` is Array, or an aggregate of one for each output.
template <class Result, class... Inputs>
class Ufunc : public Gufunc {
  using Returned = typename detail::Tieable<Result>::type;

 public:
  using Gufunc::Gufunc;

  Returned operator()(Inputs... inputs, const Options& options = {}) const {
    std::array<Array, output_count> results;
    call(std::array<Input, sizeof...(Inputs)>{std::move(inputs)...}, options, results);
    return Returned{detail::results_from<Result>(results)};
  }

  /// The same for arrays alone, whose handles then need no copying.
  Returned operator()(const std::conditional_t<true, Array, Inputs>&... arrays,
                      const Options& options = {}) const
    requires(sizeof...(Inputs) > 0)
  {
    return (*this)(detail::borrowed(arrays)..., options);
  }

 private:
  static constexpr std::size_t output_count = sizeof(Result) / sizeof(std::array<Array, 1>);
};

/// Every built-in, by the name that its header gives it: "add", "arcsin", "linalg.solve".
COREWISE_API std::map<std::string, Gufunc> builtin_gufuncs();

using UnaryUfunc = Ufunc<Array, Input>;
using BinaryUfunc = Ufunc<Array, Input, Input>;

}  // namespace corewise
