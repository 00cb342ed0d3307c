#include "api/subscripts.hpp"

#include <algorithm>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string_view>

#include "core/shape.hpp"
#include "core/text.hpp"

namespace corewise::detail {
namespace {

/// The letters of one operand, and where among them "..." stands.
struct Written {
  Dims letters;
  std::optional<std::size_t> dots;

  explicit Written(std::string_view term) {
    for (std::size_t at = 0; at < term.size(); ++at) {
      const char letter = term[at];
      if (term.substr(at, 3) == "..." && !dots) {
        dots = letters.size();
        at += 2;
      } else if ((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z')) {
        letters.push_back(letter);
      } else if (letter != ' ') {
        fail<ValueError>("einsum", "a term holds letters and at most one ..., got \"", term, '"');
      }
    }
  }

  Dims labels(std::int64_t under_dots) const {
    Dims unnamed;
    for (std::int64_t label = -under_dots; label < 0; ++label) unnamed.push_back(label);
    return splice(letters, dots.value_or(0), 0, unnamed);
  }
};

}  // namespace

Subscripts::Subscripts(std::string_view source, std::span<const std::int64_t> ranks) {
  constexpr std::size_t longest = 8192;
  if (source.size() > longest) {
    fail<ValueError>("einsum", "subscripts have at most ", longest, " characters, got ",
                     source.size());
  }
  const std::size_t arrow = source.find("->");
  std::string_view rest = source.substr(0, arrow);
  if (const auto terms = std::ranges::count(rest, ',') + 1; terms != std::ssize(ranks)) {
    fail<ValueError>("einsum", '"', source, "\" names ", terms, " operands, got ", ranks.size());
  }
  std::int64_t broadcast_rank = 0;
  Dims letters;
  for (const std::int64_t rank : ranks) {
    const std::string_view term = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(rest.size(), term.size() + 1));
    const Written written(term);
    const std::int64_t under_dots = rank - std::ssize(written.letters);
    if (under_dots < 0 || (under_dots > 0 && !written.dots)) {
      fail<ValueError>("einsum", '"', term, "\" names ", written.letters.size(),
                       " axes, but operand ", inputs.size(), " has ", rank);
    }
    inputs.push_back(written.labels(under_dots));
    letters.append(written.letters);
    broadcast_rank = std::max(broadcast_rank, under_dots);
  }

  Written result(arrow == std::string_view::npos ? "..." : source.substr(arrow + 2));
  for (char letter = 'A'; arrow == std::string_view::npos && letter <= 'z'; ++letter) {
    if (std::ranges::count(letters, letter) == 1) result.letters.push_back(letter);
  }
  if (broadcast_rank > 0 && !result.dots) {
    fail<ValueError>("einsum", "the output needs ... for the axes under it, got \"", source, '"');
  }
  for (const std::int64_t letter : result.letters) {
    if (std::ranges::count(letters, letter) != 0 && std::ranges::count(result.letters, letter) == 1)
      continue;
    fail<ValueError>("einsum", "the output takes letters of the inputs, once each, got ",
                     static_cast<char>(letter), " in \"", source, '"');
  }
  output = result.labels(broadcast_rank);
}

}  // namespace corewise::detail
