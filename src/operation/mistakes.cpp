// What to tell a user whose traced body asks for values, which it does not have.

#include "operation/mistakes.hpp"

#include <algorithm>
#include <array>
#include <corewise/backends.hpp>
#include <corewise/detail/mistake_hook.hpp>
#include <string>
#include <string_view>

#include "core/text.hpp"
#include "operation/engine.hpp"
#include "operation/recorder.hpp"

namespace corewise::detail {
namespace {

struct MistakeRow {
  std::string_view kind;
  std::string_view purpose;  ///< It completes "a traced array has no values ...".
  std::string_view remedy;
};

// clang-format off
constexpr auto mistake_rows = std::to_array<MistakeRow>({
    // The first three are all that can be told without knowing what the user wrote.
    {"number", "to make a plain number of",
     "keep it an array, which every operator and Corewise's functions take; astype converts it"},
    {"branch", "to branch on",
     "write where(condition, a, b) or cond(condition, if_true, if_false) for a branch, and "
     "while_loop(condition, body, state, max_iterations) for a loop"},
    {"elements", "to hand out",
     "compute with Corewise's functions, and return what you need from the body"},

    // Python's control flow.
    {"if", "to branch on",
     "write where(condition, a, b), or cond(condition, if_true, if_false) if a side may fail or "
     "is long; join conditions with & and |"},
    {"while", "to end a loop by",
     "write while_loop(condition, body, state, max_iterations), which each item leaves on its own"},
    {"logic", "to be true or false by",
     "write (a) & (b), (a) | (b) or logical_not(a), and where(condition, a, b) for a branch"},
    {"chain", "to cut a chain of comparisons short by",
     "write (low < x) & (x < high), and where(condition, a, b) for a branch"},
    {"assert", "to check",
     "return the condition as an output and check that, or mark bad items by "
     "where(condition, x, nan)"},
    {"filter", "to filter by",
     "keep every entry, and write where(condition, x, 0) or sum(x, where=condition)"},
    {"range", "to count rounds by",
     "write fori_loop(0, n, body, state), whose bounds may be traced, or scan to keep each "
     "round's result"},

    // Python's built-in functions.
    {"extremum", "for Python to compare",
     "write maximum(a, b) or minimum(a, b), and x.max() or x.min() for one array"},
    {"sorted", "for Python to compare", "write sort(x) or argsort(x), after stack for a list"},
    {"any", "to be true or false by", "write x.any() or x.all(), after stack for a list"},
    {"bool", "to be true or false by", "write x != 0"},
    {"in", "for Python to compare", "write (x == value).any(), or isin(x, values)"},
    {"float", "to make a plain number of", "leave the conversion out, or write x.astype(float)"},
    {"int", "to make a plain number of",
     "write x.astype(int), which can index an array or bound a fori_loop"},
    {"round", "to make a plain number of", "write rint(x), or rint(x).astype(int) for an integer"},
    {"math", "to make a plain number of",
     "write Corewise's functions for those of math, such as sin(x) for math.sin(x)"},
    {"item", "to make a plain number of",
     "leave the call out: an array of no dimensions, such as x[0], serves as a number"},
    {"tolist", "to make plain numbers of",
     "write list(x) or a, b, c = x, which give traced arrays"},
    {"format", "to format",
     "the body runs only once, so return the value as an output and print that"},

    // Indexing.
    {"slice", "to bound a slice by",
     "write dynamic_slice(x, (i,), (3,)) for x[i:i + 3]; if the length varies too, mask the whole "
     "array, as in where(arange(len(x)) < n, x, 0)"},
    {"slice assignment", "to bound a slice by",
     "write x = dynamic_update_slice(x, v, (i,)) for x[i:i + 3] = v; if the length varies too, "
     "write x = where(arange(len(x)) < n, v, x)"},
    {"mask", "to tell how many elements a mask selects",
     "keep the shape: write where(mask, x, 0) or sum(x, where=mask), and "
     "x = where(mask, x + 1, x) for x[mask] += 1"},
    {"mask assignment", "to tell how many elements a mask selects",
     "assign one value to all of them, or write x = where(mask, y, x) with y of the whole shape"},
    {"table", "to index a list, a dict or a NumPy array by",
     "write asarray(table)[i], with Corewise's asarray"},
    {"store", "to store in a NumPy array, or to index a list by",
     "make the target with Corewise's zeros or array in the body, and assign to that"},

    // Other libraries.
    {"numpy array", "to make a NumPy array of",
     "write Corewise's array([a, b]), asarray(x) or stack([a, b])"},
    {"foreign", "to hand to another library",
     "write this step with Corewise's functions, which take NumPy's arrays too, or do it "
     "outside the body"},

    // The library's functions whose shapes or settings would depend on values.
    {"size", "to take a size from",
     "take it from a shape, such as len(x), or use the largest size and mask with "
     "where(arange(largest) < n, x, 0)"},
    {"setting", "to take an axis, a count or a setting from",
     "pass a plain number that the body closes over, or one that comes from a shape"},
    {"nonzero", "to tell how many positions there are",
     "write argmax(mask) for the first, count_nonzero(mask) for their number, or "
     "where(mask, a, b) to choose"},
    {"unique", "to tell how many distinct ones there are",
     "write s = sort(x), where s[1:] != s[:-1] marks each new value"},
    {"repeat", "to tell how long the result is",
     "use counts that are not traced, or for a known total write "
     "x[searchsorted(cumsum(counts), arange(total), \"right\")]"},
    {"bincount", "to tell how many bins there are",
     "write counts = zeros(n, int), and then add.at(counts, x, 1)"},
    {"allclose", "to give a plain bool by", "write all(isclose(a, b)), which is an array"},
    {"array_equal", "to give a plain bool by", "write all(a == b), which is an array"},
});
// clang-format on

MistakeHook mistake_hook = nullptr;

}  // namespace

void set_mistake_hook(MistakeHook hook) { mistake_hook = hook; }

void refuse_traced(const Array& array, std::string_view operation, std::string_view kind) {
  if (!is_traced(array)) return;
  const Recorder* const recorder = Recorder::current();
  if (recorder == nullptr) refuse_stray(operation);
  Mistake mistake{std::string(kind), std::string(operation)};
  if (mistake_hook != nullptr) mistake = mistake_hook(mistake);
  const auto* const found = std::ranges::find(mistake_rows, mistake.kind, &MistakeRow::kind);
  const MistakeRow& row = found != mistake_rows.end() ? *found : mistake_rows[0];
  const std::string line = recorder->line();
  fail<TracedValueError>(recorder->name(), mistake.operation, line.empty() ? "" : " at ", line,
                         ": a traced array has no values ", row.purpose, "; ", row.remedy);
}

Array with_values(const Array& array, std::string_view operation, std::string_view kind) {
  Recorder* const recorder = Recorder::current();
  if (recorder != nullptr && is_traced(array)) {
    if (Array known = recorder->values_of(array); known.defined()) return known;
  }
  refuse_traced(array, operation, kind);
  return array;
}

void require_values(const Array& array) {
  // NOLINTNEXTLINE(bugprone-std-exception-baseclass): the caller's handlers must let it pass
  if (is_explaining()) throw ValuesNeeded{};
  refuse_traced(array, "reading the elements", "elements");
}

}  // namespace corewise::detail
