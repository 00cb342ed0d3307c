#include "core/npy_header.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "core/dtypes.hpp"
#include "core/scanner.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"

namespace corewise::detail {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::int64_t longest_header = 1 << 16;
constexpr char native_mark = std::endian::native == std::endian::little ? '<' : '>';

std::string type_code(DType dtype) { return text(kind(dtype), itemsize(dtype)); }

/// A short, printable quotation of what a file holds.
std::string excerpt(std::string_view content) {
  std::string shown(content.substr(0, 40));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return '\'' + shown + '\'';
}

/// The Python literal `{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }`.
class DictionaryParser {
 public:
  DictionaryParser(std::string_view source, std::string_view context)
      : scanner_(source), context_(context) {}

  NpyHeader parse() && {
    std::set<std::string_view> keys;
    parse_list("{", "}", [&] {
      const std::string_view key = parse_string();
      expect(":");
      parse_value(key);
      keys.insert(key);
    });
    if (!scanner_.at_end()) refuse("the end");
    if (keys.size() != 3) {
      fail<ValueError>(context_,
                       "the header needs descr, fortran_order and shape, got only: ", join(keys));
    }
    return header_;
  }

 private:
  void parse_value(std::string_view key) {
    if (key == "descr") {
      parse_dtype();
    } else if (key == "fortran_order") {
      header_.fortran_order = scanner_.accept("True");
      if (!header_.fortran_order && !scanner_.accept("False")) refuse("True or False");
    } else if (key == "shape") {
      header_.shape = {};
      parse_list("(", ")", [&] { header_.shape.push_back(parse_extent()); });
    } else {
      fail<ValueError>(context_, "the header has the unknown key ", excerpt(key));
    }
  }

  void parse_dtype() {
    if (scanner_.accept("["))
      fail<ValueError>(context_, "wants a numeric dtype, got a structured one");
    const std::string_view descr = parse_string();
    const bool marked = descr.find_first_of("<>=|") == 0;
    const std::string_view code = descr.substr(marked ? 1 : 0);
    header_.swapped = descr.starts_with(native_mark == '<' ? '>' : '<');
    for (const DType dtype : all_dtypes) {
      header_.dtype = dtype;
      const char letter = "?bBhHiIqQefdFD"[static_cast<int>(dtype)];
      if (code == type_code(dtype) || code == std::string(1, letter) || descr == name(dtype))
        return;
    }
    std::string_view what = "an unsupported one";
    if (code.starts_with('O')) what = "pickled Python objects";
    if (code.find_first_of("USa") == 0) what = "strings";
    if (code.find_first_of("Mm") == 0) what = "dates or times";
    fail<ValueError>(context_, "wants a numeric dtype, got ", what, " (", excerpt(descr), ")");
  }

  std::int64_t parse_extent() {
    const std::size_t column = scanner_.column();
    std::string_view digits = scanner_.word();
    if (digits.ends_with('L')) digits.remove_suffix(1);  // Python 2 wrote long integers so.
    const std::optional<std::int64_t> extent = whole_number(digits);
    if (!extent) refuse("a size from 0 to 2^63 - 1", column);
    return *extent;
  }

  std::string_view parse_string() {
    const std::string_view quote = scanner_.accept("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view content = scanner_.take_while([&](char c) { return c != quote[0]; });
    expect(quote);
    return content;
  }

  void parse_list(std::string_view open, std::string_view close, const auto& parse_entry) {
    expect(open);
    while (!scanner_.accept(close)) {
      parse_entry();
      if (scanner_.accept(",")) continue;
      expect(close);
      return;
    }
  }

  void expect(std::string_view token) {
    if (!scanner_.accept(token)) refuse(token);
  }

  [[noreturn]] void refuse(std::string_view wanted) { refuse(wanted, scanner_.column()); }
  [[noreturn]] void refuse(std::string_view wanted, std::size_t column) const {
    fail<ValueError>(context_, "expected ", wanted, " at column ", column, " of the header");
  }

  Scanner scanner_;
  std::string_view context_;
  NpyHeader header_;
};

}  // namespace

NpyHeader read_npy_header(InputFile& file) {
  const std::string& context = file.context();
  const auto next = [&](std::int64_t count) {
    if (count > file.remaining())
      fail<ValueError>(context, "the file is truncated inside its header");
    std::string bytes(count, '\0');
    file.read(bytes.data(), count);
    return bytes;
  };
  const std::string start =
      next(std::min(std::ssize(magic), static_cast<std::ptrdiff_t>(file.remaining())));
  if (start.starts_with("PK"))
    fail<ValueError>(context, "wants a .npy file, got a zip archive such as .npz");
  if (start.empty()) fail<ValueError>(context, "wants a .npy file, got an empty one");
  if (start != magic)
    fail<ValueError>(context, "wants a .npy file, got one that starts with ", excerpt(start));

  const std::string version = next(2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    fail<ValueError>(context, "wants format 1.0, 2.0 or 3.0, got ", +version[0], '.', +version[1]);
  }
  const std::string little_endian = next(version[0] == 1 ? 2 : 4);
  std::int64_t length = 0;
  for (std::size_t i = little_endian.size(); i-- > 0;)
    length = (length * 256) + static_cast<unsigned char>(little_endian[i]);
  if (length > longest_header) {
    fail<ValueError>(context, "a header has at most ", longest_header, " bytes, this one claims ",
                     length);
  }

  const std::string dictionary = next(length);
  NpyHeader header = DictionaryParser(dictionary, context).parse();
  check_shape(context, header.shape, header.dtype);
  const std::int64_t bytes = element_count(header.shape) * itemsize(header.dtype);
  if (bytes > file.remaining()) {
    fail<ValueError>(context, "the file is truncated: ", header.dtype, " of shape ", header.shape,
                     " needs ", bytes, " bytes of data, got ", file.remaining());
  }
  return header;
}

std::string format_npy_header(const NpyHeader& header, std::int64_t alignment) {
  std::string dictionary =
      text("{'descr': '", itemsize(header.dtype) == 1 ? '|' : native_mark, type_code(header.dtype),
           "', 'fortran_order': ", header.fortran_order ? "True" : "False",
           ", 'shape': ", header.shape, ", }");
  // Version 1.0 suffices for 64 dimensions.
  constexpr std::int64_t preamble = magic.size() + 4;
  const std::int64_t length = round_up(preamble + std::ssize(dictionary) + 1, alignment) - preamble;
  dictionary.resize(length - 1, ' ');
  return text(magic, '\1', '\0', static_cast<char>(length % 256), static_cast<char>(length / 256),
              dictionary, '\n');
}

}  // namespace corewise::detail
