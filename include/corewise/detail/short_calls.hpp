#pragma once

// For a language binding: the commonest calls on small arrays in host memory, with the loops of the
// native back end but without a plan, which would take longer than they do. Each gives what the
// engine gives, or declines. They are only for eager calls on native and blas.

#include <corewise/detail/host_views.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace corewise::detail {

/// With more elements a call may use threads, and lets other threads of the interpreter run.
inline constexpr std::int64_t longest_short_call = 1 << 14;

class COREWISE_API ShortUfunc {
 public:
  /// One that is not built in declines every call.
  explicit ShortUfunc(std::string_view name);

  /// Of the result for inputs of this dtype, if they need no cast.
  std::optional<DType> result_for(DType dtype) const;

  /// The inputs have that dtype, and the shape of `out` or no dimensions.
  bool operator()(std::span<const HostView> inputs, const HostView& out) const;

 private:
  std::uint8_t id_ = 0;
};

/// `from` has the shape of `to`, or no dimensions. It is cast, whatever its dtype.
COREWISE_API bool short_copy(const HostView& from, const HostView& to);

/// Of two vectors of one length and one dtype of floats. Its rounding may differ from the engine's.
COREWISE_API bool short_dot(const HostView& a, const HostView& b, void* result);

}  // namespace corewise::detail
