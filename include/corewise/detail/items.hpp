#pragma once

#include <corewise/dtype.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace corewise::detail {

/// One operand's share of a run: equally spaced items in host memory, each a strided core.
struct Items {
  std::byte* data;
  std::int64_t step;  ///< Bytes from one item to the next.
  DType dtype;
  std::size_t rank;
  const std::int64_t* shape;
  const std::int64_t* strides;
};

/// A user's function of one item, wrapped in a loop over `count` of them.
struct UserLoop {
  std::vector<DType> dtypes;
  std::function<void(const Items* operands, std::int64_t count)> run;
};

}  // namespace corewise::detail
