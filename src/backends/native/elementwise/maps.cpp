#include <cstdint>
#include <string>

#include "backends/native/elementwise/map_loops.hpp"
#include "backends/native/instruction_set.hpp"
#include "backends/native/providers.hpp"
#include "backends/native/runtime/loop.hpp"
#include "backends/native/runtime/transfer.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::native {
namespace {

constexpr double copy_cost = 0.7;

Answer prepare_map(const Request& request) {
  DTypes dtypes;
  dtypes.append(request.dtypes);
  Map map = find_map(ufunc_of(request), dtypes);
  if (map.run == nullptr) {
    for (DType& dtype : dtypes) dtype = working_dtype(dtype);
    map = find_map(ufunc_of(request), dtypes);
  }
  if (map.run == nullptr) return Declined{"no formula for these dtypes"};
  const Loop loop{.body = map.run,
                  .dtypes = dtypes,
                  .cost = map.cost,
                  .granule = 16,
                  .contiguous = ~0U,
                  .reads_first = true};
  return accept(request, loop,
                map.vectorised ? std::string(instruction_set().name) + " vectors" : "one by one");
}

Answer prepare_copy(const Request& request) {
  const auto& layouts = request.geometry.layouts;
  const Transfer transfer(layouts[0].dtype, request.dtypes[1]);
  const auto body = [transfer](const Run& run) {
    const Items& from = run.operands[0];
    const Items& to = run.operands[1];
    transfer(from.data, from.step, to.data, to.step, run.count);
  };
  const Loop loop{.body = body, .cost = copy_cost, .converts_input = true, .reads_first = true};
  return accept(request, loop, transfer.converts() ? "converting copy" : "copy");
}

void count_up(const Run& run) {
  const Items& out = run.operands[0];
  for (std::int64_t item = 0; item < run.count; ++item) {
    auto* values = reinterpret_cast<std::int64_t*>(out.data + (item * out.step));
    for (std::int64_t i = 0, n = out.shape[0]; i < n; ++i) values[i] = i;
  }
}

}  // namespace

Answer prepare_elementwise(const Request& request) {
  if (id_of(request) == PrimitiveId::map) return prepare_map(request);
  if (id_of(request) == PrimitiveId::copy) return prepare_copy(request);
  if (id_of(request) == PrimitiveId::iota) {
    return accept(request, {.body = count_up, .contiguous = 1}, "counting");
  }
  return {};
}

}  // namespace corewise::detail::native
