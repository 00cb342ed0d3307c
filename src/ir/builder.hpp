#pragma once

// Writing a program. While a Builder lives, the functions below add to it on this thread, so that
// formulas read as formulas. A computation that is already there is reused, not added again.

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/bounds.hpp"
#include "ir/program.hpp"

namespace corewise::detail::ir {

/// A borrowed `void(Index)`. The routines have hundreds, and std::function is slow to compile.
class LoopBody {
 public:
  template <class F>
  LoopBody(const F& body)
      : body_(&body), call_([](const void* f, Index i) { (*static_cast<const F*>(f))(i); }) {}
  void operator()(Index i) const { call_(body_, i); }

 private:
  const void* body_;
  void (*call_)(const void*, Index);
};

class Builder {
 public:
  /// Continues a program that has its operands and no body yet.
  explicit Builder(Program start);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  static Builder& current();

  Program& program() { return program_; }
  bool can_spread() const { return program_.is_cooperative && !is_spreading_; }
  /// Computations so far, not counting writes.
  std::int64_t computations() const { return program_.ids; }
  std::optional<std::int64_t> bits_of(Value value) const;
  bool is_zero_term(Value value) const {
    return origins_[value.id].bits && origins_[value.id].function == UfuncId::chain_product;
  }
  /// What `value` is a cast of, or nothing.
  Value source_of(Value value) const { return origins_[value.id].cast_from; }

  /// What `from_parts` made `value` of, or nothing.
  Value part_of(Value value, std::size_t part) const {
    const Origin& origin = origins_[value.id];
    return origin.function == UfuncId::from_parts ? origin.arguments[part] : Value{};
  }

  Bounds bounds_of(Value value) const { return origins_[value.id].bounds; }
  /// An int64 as an index, if all lanes are known to hold the same.
  std::optional<Index> index_of(Value value);

  /// A large local takes the place of one that was released, if that is about as large.
  Id acquire(DType dtype, std::int64_t size);
  /// Once nothing that follows needs its elements, in a later round of a loop either.
  void release(Id local);
  /// Runs `add`, and releases the locals that it has acquired.
  void with_temporaries(const auto& add) {
    const std::size_t before = acquired_.size();
    add();
    for (; acquired_.size() > before; acquired_.pop_back()) release(acquired_.back());
  }

  /// An instruction that only gives a result.
  Value compute(Instruction instruction);
  /// Any other but a loop.
  Value add(Instruction instruction);
  void add_loop(Op op, Index begin, Index end, LoopBody body);

  Value wanted;  ///< That of the present OnlyWhere, if there is one.

 private:
  using Key = std::tuple<Op, DType, Id, Id, Id, Index, Index, std::int64_t, UfuncId>;

  struct Origin {
    std::optional<std::int64_t> bits;
    Value cast_from;
    UfuncId function = UfuncId::none;
    std::array<Value, 2> arguments;  ///< The first ones.
    std::optional<Index> counted;    ///< What a `count` is of.
    Bounds bounds;
    bool is_uniform = false;  ///< It is the same in all lanes.
  };

  Origin origin_of(const Instruction& instruction) const;
  Bounds bounds_of(Index index) const;

  Program program_;
  Block* block_ = &program_.body;
  std::vector<Origin> origins_;
  std::map<Key, Value> computed_;
  std::vector<std::map<Key, Value>::iterator> history_;  ///< To forget a loop's at its end.
  std::vector<Id> acquired_;  ///< The large locals, in the order in which they were handed out.
  std::vector<Id> released_;
  bool is_spreading_ = false;
  Builder* outer_;
};

/// While it lives, lanes in which `wanted` is false keep no loop going and raise no error.
class OnlyWhere {
 public:
  explicit OnlyWhere(Value wanted) : outer_(std::exchange(Builder::current().wanted, wanted)) {}
  OnlyWhere(const OnlyWhere&) = delete;
  OnlyWhere& operator=(const OnlyWhere&) = delete;
  ~OnlyWhere() { Builder::current().wanted = outer_; }

 private:
  Value outer_;
};

Id new_local(DType dtype, std::int64_t size);
/// A local whose elements are those bytes.
Id new_table(DType dtype, std::shared_ptr<const std::vector<std::byte>> bytes);
/// A displacement is an int64, and must keep every lane within the local.
Value read(Id local, Index at, Value displacement = {});
void write(Id local, Index at, Value value, Value displacement = {});
/// Moves the displacement into the index, and leaves it undefined, if all lanes have the same.
void settle(Index& at, Value& displacement);

void loop(Index begin, Index end, LoopBody body);
/// For independent rounds. A plain loop, unless the program is cooperative and in no other spread.
void spread(Index begin, Index end, LoopBody body);
void repeat(Index limit, LoopBody body);
void leave_unless_any(Value condition);

/// `base + scale * index`.
Index offset(Index base, std::int64_t scale, Index index);
/// For a cooperative program, where an index may differ by item.
Index as_index(Value whole);
inline Index operator+(Index a, Index b) { return offset(a, 1, b); }
inline Index operator-(Index a, Index b) { return offset(a, -1, b); }

Value from_bits(DType dtype, std::int64_t bits);
Value number(DType dtype, double value);
/// A constant 0 of a derivative. Sums drop it, which a plain 0 forbids for the sake of -0.
Value zero_term(DType dtype);
/// NaN unless the float is a constant.
double known_value(Value x);
Value count(Index index, DType dtype);
Value cast(Value value, DType dtype);
Value bitcast(Value value, DType dtype);

Value applied(UfuncId function, std::span<const Value> arguments);
inline Value applied(UfuncId function, std::initializer_list<Value> arguments) {
  return applied(function, std::span(arguments));
}

// clang-format off
inline Value operator+(Value a, Value b) { return applied(UfuncId::add, {a, b}); }
inline Value operator-(Value a, Value b) { return applied(UfuncId::subtract, {a, b}); }
inline Value operator*(Value a, Value b) { return applied(UfuncId::multiply, {a, b}); }
inline Value operator/(Value a, Value b) { return applied(UfuncId::divide, {a, b}); }
inline Value operator-(Value a) { return applied(UfuncId::negative, {a}); }
inline Value operator==(Value a, Value b) { return applied(UfuncId::equal, {a, b}); }
inline Value operator<(Value a, Value b) { return applied(UfuncId::less, {a, b}); }
inline Value operator<=(Value a, Value b) { return applied(UfuncId::less_equal, {a, b}); }
inline Value operator>(Value a, Value b) { return b < a; }
inline Value operator&(Value a, Value b) { return applied(UfuncId::bitwise_and, {a, b}); }
inline Value operator|(Value a, Value b) { return applied(UfuncId::bitwise_or, {a, b}); }
inline Value operator!(Value a) { return applied(UfuncId::bitwise_invert, {a}); }
inline Value like(Value a, double constant) { return number(a.dtype, constant); }
inline Value abs(Value a) { return applied(UfuncId::abs, {a}); }
inline Value fma(Value a, Value b, Value c) { return applied(UfuncId::fma, {a, b, c}); }
inline Value fnma(Value a, Value b, Value c) { return applied(UfuncId::fnma, {a, b, c}); }
inline Value select(Value condition, Value a, Value b) { return applied(UfuncId::where, {condition, a, b}); }
// clang-format on

}  // namespace corewise::detail::ir
