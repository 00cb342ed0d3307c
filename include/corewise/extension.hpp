#pragma once

// What a back end is: a memory, and providers that turn a Request into a Kernel. The library's own
// are written against this header too. Nothing here grows when an operation is added.

#include <corewise/detail/items.hpp>
#include <corewise/device.hpp>
#include <corewise/dims.hpp>
#include <corewise/errors.hpp>
#include <corewise/primitive.hpp>
#include <corewise/view.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

namespace corewise::detail::ir {
struct Program;
}

namespace corewise::extension {

/// Owns a block of some memory. The pointer is that memory's handle for the block: on the host,
/// its address.
using Buffer = std::shared_ptr<void>;

/// A place in some memory.
struct Address {
  void* block;  ///< A Buffer's pointer.
  std::int64_t offset;

  /// Only for host memory.
  std::byte* host() const { return static_cast<std::byte*>(block) + offset; }
};

/// Whether two blocks lead to the same storage, as two handles on one file do.
enum class Sharing : std::uint8_t {
  none,
  same_bytes,  ///< Each offset names the same byte in both.
  unknown,     ///< Any of their bytes may be the same.
};

class COREWISE_API Memory {
 public:
  virtual ~Memory() = default;
  /// Whether the CPU can use its addresses directly.
  virtual bool is_host() const = 0;
  /// Whether handles are addresses, so that the same bytes may lie under several.
  virtual bool is_flat() const { return is_host(); }
  /// For two different blocks of a memory that is not flat.
  virtual Sharing sharing(void* /*a*/, void* /*b*/) const { return Sharing::none; }
  /// An uninitialised block. Throws MemoryError.
  virtual Buffer allocate(std::int64_t bytes) const = 0;
  /// A block that someone else allocated; it holds on to `owner`.
  virtual Buffer adopt(void* block, std::shared_ptr<const void> owner) const = 0;
  /// Copies to the host, after all kernels launched so far.
  virtual void read(Address from, void* to, std::int64_t bytes) const = 0;
  /// Copies from the host, before all kernels launched later.
  virtual void write(const void* from, Address to, std::int64_t bytes) const = 0;
};

/// How one operand lies in memory. Strides count bytes, and may be zero or negative.
struct Layout {
  DType dtype = bool_;   ///< As stored. The kernel converts from and to the dtype it computes in.
  bool on_host = false;  ///< A plain number, in host memory whatever the back end.
  Dims loop_strides = {};
  Dims core_shape = {};
  Dims core_strides = {};
};

/// The whole of a call but its addresses. The loop is in memory order, with every dimension that
/// could be merged away gone.
struct Geometry {
  Dims loop_shape;
  detail::SmallVector<Layout, 4> layouts;  ///< Inputs, outputs, and last the mask if there is one.
  std::size_t inputs = 0;
  bool masked = false;

  std::size_t operands() const { return layouts.size() - (masked ? 1 : 0); }
};

/// It lasts only while it is being answered.
struct Request {
  Primitive primitive;
  std::span<const DType> dtypes;  ///< To compute in, one for each operand.
  /// The loop's length may steer the choice, but the kernel must accept any other.
  const Geometry& geometry;
  const detail::UserLoop* user_loop = nullptr;  ///< For the primitive "user". Outlives every call.
  bool threaded = true;                         ///< False if items must not run concurrently.
  /// For the primitive "program"; and for a "reduce" whose elements it makes from all the inputs.
  /// It is the library's own, so pass such a request on to native's providers, or decline it.
  std::shared_ptr<const detail::ir::Program> program = {};
  /// If all providers decline, it runs as other operations. So they may decline what is only slow.
  bool has_alternative = false;
};

struct Call {
  const Geometry& geometry;            ///< Its loop is never empty.
  std::span<const Address> addresses;  ///< One for each layout.
  /// Whether an output is the very same view as an input. No other overlap ever arrives.
  bool in_place = false;
  /// Where to append the row-major loop position of each failed item. Null if nobody asks.
  std::vector<std::int64_t>* failures = nullptr;
};

/// One item of a call on host memory, as `for_each_item` gives it.
struct StackItem {
  /// The core of an operand. Throws TypeError unless it is stored as `T`, with that rank.
  template <class T, std::size_t Rank>
  View<T, Rank> view(std::size_t operand) const {
    const Layout& layout = call.geometry.layouts[operand];
    if (layout.dtype != dtype_of<std::remove_const_t<T>> || layout.core_shape.size() != Rank) {
      throw TypeError("view: asked for another dtype or rank, got " +
                      std::string(name(layout.dtype)) + to_string(layout.core_shape) +
                      "; the provider must decline those");
    }
    return {reinterpret_cast<T*>(data[operand]), layout.core_shape.data(),
            layout.core_strides.data()};
  }

  /// Reports it as failed, if the call asks. The kernel should fill its outputs with NaN.
  void fail() const {
    if (call.failures != nullptr) call.failures->push_back(position);
  }

  const Call& call;
  std::span<std::byte* const> data;  ///< Where each operand's core starts.
  std::int64_t position;             ///< In the row-major order of the loop.
};

/// Calls `visit(item)` on each StackItem in turn, except those that the mask excludes.
void for_each_item(const Call& call, const auto& visit) {
  const Geometry& geometry = call.geometry;
  const Dims& loop = geometry.loop_shape;
  detail::SmallVector<std::byte*, 8> data;
  for (const Address& address : call.addresses) data.push_back(address.host());
  Dims index = Dims::filled(loop.size(), 0);
  // False once the last item has been passed.
  const auto advance = [&] {
    for (std::size_t axis = loop.size(); axis-- > 0;) {
      const std::int64_t steps = index[axis] + 1 < loop[axis] ? 1 : -index[axis];
      index[axis] += steps;
      for (std::size_t i = 0; i < data.size(); ++i)
        data[i] += steps * geometry.layouts[i].loop_strides[axis];
      if (steps == 1) return true;
    }
    return false;
  };
  for (std::int64_t position = 0; position == 0 || advance(); ++position) {
    if (!geometry.masked || *data.back() != std::byte{}) visit(StackItem{call, data, position});
  }
}

class COREWISE_API Kernel {
 public:
  virtual ~Kernel() = default;
  /// Computes every item. Several threads may be here at once.
  virtual void run(const Call& call) const = 0;
};

struct Declined {
  std::string reason;
};

struct Accepted {
  std::shared_ptr<const Kernel> kernel;
  std::string description;  ///< For `explain`.
  /// More for `explain`, if that is work to find out.
  std::function<std::string(bool with_source)> details = {};
};

/// `std::monostate` says that the primitive is none of this provider's business.
using Answer = std::variant<std::monostate, Declined, Accepted>;

struct Provider {
  std::string name;
  /// Answers are cached, so they must depend on nothing but the request.
  std::function<Answer(const Request&)> prepare;
};

/// To build on another, start from a copy of `Device("native").backend()`.
struct Backend {
  std::string details = {};      ///< What it runs on.
  std::string unavailable = {};  ///< Why it cannot run here; empty if it can.
  const Memory* memory = nullptr;
  std::vector<Provider> providers = {};  ///< The first to accept wins.
  bool automatic = false;                ///< Whether "auto" may choose it.
  bool has_float64 = true;               ///< If not, functions that give float32 also work in it.

  // The registry sets these.
  std::string name = {};
  /// Of back ends that share a memory, the latest registered computes on a mix of their arrays.
  std::size_t precedence = 0;
};

}  // namespace corewise::extension

namespace corewise {

/// Adds a back end for the rest of the process. `open` is called once, when it is first needed,
/// and what it throws becomes the reason for being unavailable. Throws ValueError unless the name
/// is new and of lower-case letters, digits and underscores, starting with a letter.
COREWISE_API void register_backend(const std::string& name,
                                   const std::function<extension::Backend()>& open);

}  // namespace corewise
