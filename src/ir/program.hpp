#pragma once

// The kernel IR: a typed, scalar program for one item. Whoever runs it gives each item a lane or a
// thread. Values differ by lane and are assigned once; indices are the same in all lanes; and all
// that changes lives in local arrays. A complex number is a pair of reals. It is one value only
// on its way into and out of a function of the C library.

#include <compare>
#include <corewise/dtype.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/ufuncs.hpp"

namespace corewise::detail::ir {

using Id = std::int32_t;
inline constexpr Id none = -1;

struct Value {
  Id id = none;
  DType dtype = bool_;

  bool defined() const { return id != none; }
};

/// A constant, plus the index that the instruction `id` makes if there is one.
struct Index {
  Index(std::int64_t constant = 0, Id id = none) : constant(constant), id(id) {}

  bool is_constant() const { return id == none; }
  friend auto operator<=>(const Index&, const Index&) = default;

  std::int64_t constant;
  Id id;
};

enum class Op : std::uint8_t {
  constant,  ///< The value whose bits are `immediate`.
  count,     ///< The index `first` as a value.
  apply,     ///< `function` of the arguments.
  cast,      ///< As `astype`.
  bitcast,   ///< The same bits.
  offset,    ///< The index `first + immediate * second`.
  index,     ///< The argument as an index. All lanes have the same, though teams may differ.
  read,      ///< Element `first` of `local`, plus the displacement if there is one.
  write,     ///< Puts the first argument there.
  loop,      ///< Runs `body` with the index `result` going from `first` to short of `second`.
  spread,    ///< A loop whose rounds the threads of a team share out, in a cooperative program.
  repeat,    ///< A loop that is never unrolled, and that `leave` may end.
  leave,     ///< Ends the `repeat` around it, unless the argument holds in some lane.
};

struct Instruction {
  Op op;
  Value result = {};
  UfuncId function = UfuncId::none;
  std::vector<Value> arguments = {};
  Id local = none;
  Index first = {};
  Index second = {};
  std::int64_t immediate = 0;
  std::vector<Instruction> body = {};

  bool is_loop() const { return op == Op::loop || op == Op::spread || op == Op::repeat; }
  /// Of a loop, unless they show only when it runs. A `leave` may make them fewer.
  std::optional<double> rounds() const {
    if (first.id != second.id) return std::nullopt;
    return static_cast<double>(second.constant - first.constant);
  }
  /// Of a read or a write: an int64 by which each lane goes to an element of its own.
  Value displacement() const {
    return arguments.size() > (op == Op::write ? 1 : 0) ? arguments.back() : Value{};
  }
  /// Whether a read or a write is always of the same element.
  bool is_fixed() const { return first.is_constant() && !displacement().defined(); }
};

using Block = std::vector<Instruction>;

struct Local {
  DType dtype;
  std::int64_t size;
  /// The elements of a table, which all items share and none writes. Null for any other local.
  std::shared_ptr<const std::vector<std::byte>> table = {};

  std::int64_t bytes() const { return size * itemsize(dtype); }
  /// Of an element of a table.
  std::int64_t bits_at(std::int64_t at) const;
};

/// In elements. A table is part of its program's source, so a larger constant is an operand.
inline constexpr std::int64_t largest_table = 1024;

/// What holds an array's elements: reals for complex numbers, and bytes for bool.
constexpr DType storage_dtype(DType dtype) {
  if (kind(dtype) == 'c') return dtype == complex64 ? float32 : float64;
  return dtype == bool_ ? uint8 : dtype;
}

constexpr std::int64_t parts_of(DType dtype) { return kind(dtype) == 'c' ? 2 : 1; }

/// The bit of a status that says that an index was out of bounds, which is an error in any case.
inline constexpr std::uint8_t index_fault = 0x80;

struct Program {
  /// The first are the operands' cores, row-major: inputs, which are never written, then outputs.
  /// If `can_fail`, one more output follows: a byte that is not zero for an item that failed.
  std::vector<Local> locals;
  Id inputs = 0;
  Id operands = 0;
  bool can_fail = false;
  /// A team of threads runs one item. Outside a `spread` they all compute the same.
  bool is_cooperative = false;
  Block body;
  Id ids = 0;  ///< How many values and indices there are.
  /// Roughly how many calls it would take to compute the same with separate operations.
  double unfused_calls = 1;

  /// Whether the local belongs to whoever runs the program.
  bool is_external(Id local) const { return local < operands + (can_fail ? 1 : 0); }
};

/// Calls `visit(instruction)` on all of them in order, a loop before its body.
void for_each_instruction(const Block& block, const auto& visit) {
  for (const Instruction& instruction : block) {
    visit(instruction);
    for_each_instruction(instruction.body, visit);
  }
}

/// That of `function` applied to the arguments.
DType result_dtype(UfuncId function, std::span<const Value> arguments);

/// Bytes that are equal for equal programs and no others.
std::string fingerprint(const Program& program);

/// How many instructions it is written in.
std::int64_t length_of(const Program& program);

/// Whether it raises a signed integer to a power that may be negative, which is an error.
bool may_take_negative_power(const Program& program);

/// Whether any of its values is a float64 or a complex128.
bool uses_float64(const Program& program);

/// Roughly how many arithmetic operations one item takes.
double work_of(const Program& program);

/// Roughly how often one item reads or writes each local.
std::vector<double> accesses_of(const Program& program);

}  // namespace corewise::detail::ir
