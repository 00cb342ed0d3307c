// The matrix routines of algorithm/, instantiated with symbols that write a program.

#include "algorithm/routines.hpp"

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "algorithm/general_routines.hpp"
#include "ir/cores.hpp"
#include "ir/pieces.hpp"
#include "ir/unrolling.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::ir {
namespace {

/// An element of a local. The routines assign to their variables inside loops, so every one gets
/// an element, and `simplify` removes those that need none.
struct Cell {
  [[gnu::noinline]] explicit Cell(Value value) : local(new_local(value.dtype, 1)) { set(value); }
  Cell(Id local, Index at) : local(local), at(at) {}

  [[gnu::noinline]] Value get() const { return read(local, at); }
  [[gnu::noinline]] void set(Value value) const { write(local, at, value); }

  Id local;
  Index at;
};

[[gnu::noinline]] Cell computed(UfuncId function, std::initializer_list<const Cell*> cells) {
  std::vector<Value> values;
  for (const Cell* cell : cells) values.push_back(cell->get());
  return Cell(applied(function, values));
}

/// The exponent's field is read and written as values.hpp of native does it.
template <class T>
struct Fields {
  static constexpr DType words = sizeof(T) == 4 ? uint32 : uint64;
  static constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;
  static constexpr double rounder = std::uint64_t{1} << mantissa_bits;
  static constexpr double biased = rounder + std::numeric_limits<T>::max_exponent - 1;

  [[gnu::noinline]] static Value exponent(Value x) {
    const Value field = applied(UfuncId::bitwise_right_shift,
                                {bitcast(abs(x), words), number(words, mantissa_bits)});
    return bitcast(field | bitcast(number(x.dtype, rounder), words), x.dtype) -
           number(x.dtype, biased);
  }

  [[gnu::noinline]] static Value power_of_two(Value e) {
    const Value field = bitcast(e + number(e.dtype, biased), words);
    return bitcast(applied(UfuncId::bitwise_left_shift, {field, number(words, mantissa_bits)}),
                   e.dtype);
  }
};

/// `Real`, or with `T = bool` `Mask`.
template <class T>
struct Symbol {
  using S = const Symbol&;
  using Mask = Symbol<bool>;

  explicit Symbol(Cell cell) : cell(cell) {}
  [[gnu::noinline]] explicit Symbol(T constant) : cell(number(dtype_of<T>, constant)) {}
  [[gnu::noinline]] Symbol(S other) : cell(other.cell.get()) {}
  Symbol& operator=(S other) {  // NOLINT(bugprone-unhandled-self-assignment)
    cell.set(other.cell.get());
    return *this;
  }
  ~Symbol() = default;

  // clang-format off
  friend Symbol operator+(S a, S b) { return Symbol(computed(UfuncId::add, {&a.cell, &b.cell})); }
  friend Symbol operator-(S a, S b) { return Symbol(computed(UfuncId::subtract, {&a.cell, &b.cell})); }
  friend Symbol operator*(S a, S b) { return Symbol(computed(UfuncId::multiply, {&a.cell, &b.cell})); }
  friend Symbol operator/(S a, S b) { return Symbol(computed(UfuncId::divide, {&a.cell, &b.cell})); }
  friend Symbol operator-(S a) { return Symbol(computed(UfuncId::negative, {&a.cell})); }
  friend Symbol operator&(S a, S b) { return Symbol(computed(UfuncId::bitwise_and, {&a.cell, &b.cell})); }
  friend Symbol operator|(S a, S b) { return Symbol(computed(UfuncId::bitwise_or, {&a.cell, &b.cell})); }
  friend Symbol operator!(S a) { return Symbol(computed(UfuncId::bitwise_invert, {&a.cell})); }
  friend Mask operator==(S a, S b) { return Mask(computed(UfuncId::equal, {&a.cell, &b.cell})); }
  friend Mask operator<(S a, S b) { return Mask(computed(UfuncId::less, {&a.cell, &b.cell})); }
  friend Mask operator>(S a, S b) { return b < a; }
  friend Symbol select(const Mask& m, S a, S b) { return Symbol(computed(UfuncId::where, {&m.cell, &a.cell, &b.cell})); }
  friend Symbol fma(S a, S b, S c) { return Symbol(computed(UfuncId::fma, {&a.cell, &b.cell, &c.cell})); }
  friend Symbol fnma(S a, S b, S c) { return Symbol(computed(UfuncId::fnma, {&a.cell, &b.cell, &c.cell})); }
  friend Symbol abs(S a) { return Symbol(computed(UfuncId::abs, {&a.cell})); }
  friend Symbol sqrt(S a) { return Symbol(computed(UfuncId::sqrt, {&a.cell})); }
  friend Symbol log(S a) { return Symbol(computed(UfuncId::log, {&a.cell})); }
  friend Symbol copysign(S a, S b) { return Symbol(computed(UfuncId::copysign, {&a.cell, &b.cell})); }
  friend Symbol rsqrt(S a) { return Symbol(1) / sqrt(a); }
  friend Symbol min(S a, S b) { return select(a < b, a, b); }
  friend Symbol max(S a, S b) { return select(a > b, a, b); }
  friend Symbol exponent(S a) { return Symbol(Cell(Fields<T>::exponent(a.cell.get()))); }
  friend Symbol power_of_two(S e) { return Symbol(Cell(Fields<T>::power_of_two(e.cell.get()))); }
  // clang-format on

  Cell cell;
};

bool is_cooperative() { return Builder::current().program().is_cooperative; }

/// Owns what the routines hold references to.
using Elements = std::vector<std::shared_ptr<void>>;

/// Where a local matrix lies.
struct Placement {
  Id local;
  std::int64_t pitch;
  std::int64_t step;  ///< Along a row.
  Index start = {};
};

template <class E, class Real>
struct LocalMatrix {
  static constexpr std::int64_t parts = algorithm::is_complex<E> ? 2 : 1;

  E& operator()(Index column) const { return (*this)(0, column); }
  [[gnu::noinline]] E& operator()(Index row, Index column) const {
    const Index at = offset(offset(place->start, place->pitch, row), place->step, column);
    E* element = nullptr;
    if constexpr (parts == 2) {
      element = new E{Real(Cell(place->local, at)), Real(Cell(place->local, at + 1))};
    } else {
      element = new E(Cell(place->local, at));
    }
    elements->emplace_back(element);
    return *element;
  }

  Placement* place;
  Elements* elements;
};

/// The part of the vocabulary that does not depend on the precision.
class Control {
 public:
  using Mask = Symbol<bool>;

  Control(const Computation& computation, std::span<const Window> operands,
          std::span<const Window> spoiled)
      : variant_(computation.variant), operands_(operands), spoiled_(spoiled) {}

  Value failed() const { return failed_; }

  std::int64_t extent(std::size_t operand, std::size_t axis) const {
    return operands_[operand].shape[axis];
  }
  std::size_t operands() const { return operands_.size(); }
  bool is_complex(std::size_t operand) const { return kind(operands_[operand].computed) == 'c'; }
  Variant variant() const { return variant_; }
  template <int N>
  static Index constant() {
    return N;
  }
  static Index index(std::int64_t size) { return size; }
  void with_extent(Index /*n*/, std::size_t operand, std::size_t axis, const auto& body) const {
    body(index(extent(operand, axis)));
  }

  static void loop(Index begin, Index end, LoopBody body) { ir::loop(begin, end, body); }
  [[gnu::noinline]] static void loop_down(Index begin, Index end, LoopBody body) {
    loop(0, end - begin, [&](Index done) { body(end - 1 - done); });
  }

  static bool shares_rounds() { return is_cooperative(); }
  static void for_each(Index begin, Index end, LoopBody body) { spread(begin, end, body); }

  /// A strip's length must be a constant, since locals are sized by it. Its sums are independent,
  /// so a long one hides their latency.
  static void for_strips(Index begin, Index end, const auto& body) {
    if (begin.id != end.id || is_cooperative()) {
      spread(begin, end, [&](Index i) { body(i, index(1)); });
      return;
    }
    loop_in_even_pieces(begin, end.constant - begin.constant, most_unrolled_rounds,
                        [&](Index first, std::int64_t length) { body(first, index(length)); });
  }
  /// In a panel a strip has a constant length, whichever round of a loop updates it. A small matrix
  /// needs none, since its loops will be unrolled.
  static void for_panels(Index n, const auto& body) {
    constexpr std::int64_t width = 4;
    if (is_cooperative() || n.constant <= 2 * width) return body(index(0), n);
    loop_in_pieces(0, n.constant, width,
                   [&](Index first, std::int64_t length) { body(first, first + length); });
  }

  static Mask while_any(int limit, const auto& test, const auto& body) {
    Mask active = test();
    repeat(limit, [&](Index /*round*/) {
      leave_unless_any(active.cell.get());
      body(active);
      active = test();
    });
    return active;
  }
  static void if_any(const Mask& /*mask*/, const auto& body) { body(); }
  static void unless_repeated(std::size_t /*operand*/, const auto& body) { body(); }
  static void pause() {}

  void load(std::size_t operand, const auto& local, algorithm::Access access = {}) const {
    load_into(*local.place, operand, local.parts, access);
  }
  void store(std::size_t operand, const auto& local, algorithm::Access access = {}) const {
    copy(window_on(operand, *local.place, local.parts, access), operands_[operand]);
  }

  [[gnu::noinline]] void fail(const Mask& mask) {
    failed_ = mask.cell.get();
    if (!is_cooperative()) {
      spoil_outputs();
      return;
    }
    // Outputs are not in registers there, so this would read them all back.
    repeat(1, [&](Index /*round*/) {
      leave_unless_any(failed_);
      spoil_outputs();
    });
  }

 private:
  void spoil_outputs() const {
    const Value nan = number(float32, std::numeric_limits<double>::quiet_NaN());
    for (const Window& out : spoiled_) {
      if (kind(out.computed) != 'f' && kind(out.computed) != 'c') continue;
      Window spoiled = out;
      spoiled.mask = out.mask.defined() ? out.mask & failed_ : failed_;
      copy({.computed = complex64, .strides = out.strides, .number = {nan, nan}}, spoiled);
    }
  }

  [[gnu::noinline]] void load_into(Placement& place, std::size_t operand, std::int64_t parts,
                                   algorithm::Access access) const {
    const Window& given = operands_[operand];
    const Window own = window_on(operand, place, parts, access);
    const std::vector<Local>& locals = Builder::current().program().locals;
    // A team does better to fetch an operand once, with neighbouring threads on neighbouring words.
    if (access.read_only && !is_cooperative() && !access.transposed && given.shape.size() == 2 &&
        given.local != none && given.stored == own.stored && given.computed == own.stored &&
        locals[given.local].dtype == locals[own.local].dtype) {
      place = {.local = given.local,
               .pitch = given.strides[0],
               .step = given.strides[1],
               .start = given.start};
    } else {
      copy(given, own);
    }
  }

  /// The part of a local matrix that corresponds to the operand.
  [[gnu::noinline]] Window window_on(std::size_t operand, const Placement& place,
                                     std::int64_t parts, algorithm::Access access) const {
    const DType real = Builder::current().program().locals[place.local].dtype;
    const DType dtype = parts == 2 ? promote_types(real, complex64) : real;
    const Dims& shape = operands_[operand].shape;
    Dims strides = Dims::filled(shape.size(), parts);
    if (shape.size() == 2) strides[access.transposed ? 1 : 0] = place.pitch;
    return {.local = place.local,
            .stored = dtype,
            .computed = dtype,
            .shape = shape,
            .strides = strides};
  }

  Variant variant_;
  std::span<const Window> operands_;
  std::span<const Window> spoiled_;
  Value failed_ = number(bool_, 0);
};

template <class T>
class SymbolicLanes : public Control {
 public:
  using Control::Control;
  using Scalar = T;
  using Real = Symbol<T>;

  [[gnu::noinline]] static Real real(Index i) { return Real(Cell(count(i, dtype_of<T>))); }

  static void for_held(const Real& value, Index begin, Index end, const auto& body) {
    if (!is_cooperative()) {
      loop(begin, end, [&](Index i) { body(i, value == real(i)); });
      return;
    }
    // Teams keep step, so one whose value is out of range goes through the motions on the last.
    const Mask is_held = (value > real(begin - 1)) & (value < real(end));
    body(as_index(select(is_held, value, real(end - 1)).cell.get()), is_held);
  }

  template <class E>
  LocalMatrix<E, Real> matrix(Index rows, Index columns) {
    // An odd pitch spreads a column over the banks of a group's memory.
    const std::int64_t room = is_cooperative() ? columns.constant | 1 : columns.constant;
    const std::int64_t pitch = room * LocalMatrix<E, Real>::parts;
    auto* place = new Placement{new_local(dtype_of<T>, rows.constant * pitch), pitch,
                                LocalMatrix<E, Real>::parts};
    elements_.emplace_back(place);
    return {place, &elements_};
  }
  template <class E>
  LocalMatrix<E, Real> vector(Index size) {
    return matrix<E>(1, size);
  }

 private:
  Elements elements_;
};

template <class T, class E>
Value trace_routine(const Computation& computation, std::span<const Window> operands,
                    std::span<const Window> spoiled) {
  SymbolicLanes<T> lanes(computation, operands, spoiled);
  algorithm::with_routine_of_order(computation.id, [&]<class Routine>(Routine) {
    Routine::template run<E>(lanes, lanes.index(lanes.extent(0, 1)));
  });
  algorithm::with_general_routine(computation.id,
                                  [&]<class Routine>(Routine) { Routine::template run<E>(lanes); });
  return lanes.failed();
}

}  // namespace

bool has_routine(PrimitiveId primitive) {
  bool found = false;
  algorithm::with_routine_of_order(primitive, [&](auto /*routine*/) { found = true; });
  algorithm::with_general_routine(primitive, [&](auto /*routine*/) { found = true; });
  return found;
}

Value add_routine(const Computation& computation, std::span<const Window> operands,
                  std::span<const Window> spoiled) {
  using algorithm::Complex;
  switch (operands[0].computed) {
    case float32: return trace_routine<float, Symbol<float>>(computation, operands, spoiled);
    case float64: return trace_routine<double, Symbol<double>>(computation, operands, spoiled);
    case complex64:
      return trace_routine<float, Complex<Symbol<float>>>(computation, operands, spoiled);
    default: return trace_routine<double, Complex<Symbol<double>>>(computation, operands, spoiled);
  }
}

}  // namespace corewise::detail::ir
