// The part of the Tracer that gives each generator its key. See api/draws.hpp.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "api/compose.hpp"
#include "api/draws.hpp"
#include "function/tracing/tracer.hpp"

namespace corewise::detail::function {

Draws& Tracer::draws_from(const SharedStream& stream) {
  if (const auto known = std::ranges::find(draws_, stream, &Draws::stream); known != draws_.end())
    return *known;
  // One that this function has seeded, and a loop of it captures, is the same for all items.
  if (std::ranges::count(scopes_, stream->scope, &Scope::number) != 0)
    return draws_.emplace_back(Draws{stream, stream->take_keys(1)});

  const Array key = bind({.buffer = {},
                          .backend = &Device("native").backend(),
                          .dtype = uint64,
                          .shape = {},
                          .strides = {}},
                         {Variable::Kind::input, uint64, itemsize(uint64)});
  const auto last = trace_.inputs.end() - 1;
  std::rotate(last - std::ssize(captures_), last, trace_.inputs.end());
  trace_.streams.push_back(stream);
  return draws_.emplace_back(Draws{stream, key});
}

std::vector<Array> Tracer::rounds_within(std::uint32_t scope) const {
  std::vector<Array> indices;
  for (const Scope& open : scopes_) {
    if (open.index.defined()) indices.push_back(open.index);
    if (open.number == scope) indices.clear();
  }
  return indices;
}

}  // namespace corewise::detail::function
