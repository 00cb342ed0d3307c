#pragma once

// Reads the cases that recorder.py writes, and documents.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/dtypes.hpp"
#include "support.hpp"

namespace test {

using Operand = std::variant<Array, np::Scalar>;

class Case {
 public:
  explicit Case(const std::string& line) : tokens_(line), name(word()), inputs(operands()) {
    for (std::int64_t count = integer(); count > 0; --count) read_keyword(word());
    const std::string outcome = word();
    if (outcome == "error") error = word();
    if (outcome == "text") text = bytes();
    if (outcome != "values") return;
    ulps = static_cast<double>(integer());
    same_strides = integer() != 0;
    memories_.clear();
    for (const Operand& value : operands()) values.push_back(std::get<Array>(value));
  }

  const Array& array(std::size_t i = 0) const { return std::get<Array>(inputs.at(i)); }
  np::Input input(std::size_t i) const {
    return std::visit([](const auto& value) { return np::Input(value); }, inputs.at(i));
  }
  np::Axes axes() const { return integers.contains("axis") ? integers.at("axis") : np::Axes{}; }
  std::optional<std::int64_t> number(const std::string& key) const {
    return integers.contains(key) ? std::optional(integers.at(key)[0]) : std::nullopt;
  }
  bool flag(const std::string& key) const { return number(key).value_or(0) != 0; }

 private:
  std::istringstream tokens_;
  std::vector<std::shared_ptr<std::vector<Complex>>> memories_;

 public:
  std::string name;
  std::vector<Operand> inputs;
  np::Options options;
  std::map<std::string, Dims> integers;  ///< Keywords whose value is a number or several.

  std::string error;
  std::optional<std::string> text;
  std::vector<Array> values;
  double ulps = 0;
  bool same_strides = false;

 private:
  std::string word() {
    std::string token;
    tokens_ >> token;
    return token;
  }

  std::int64_t integer() { return std::stoll(word()); }
  double real() { return std::stod(word()); }

  Dims dims() {
    Dims list;
    for (std::int64_t count = integer(); count > 0; --count) list.push_back(integer());
    return list;
  }

  std::string bytes() {
    const std::string digits = word();
    const auto value = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; };
    std::string data;
    for (std::size_t i = 1; i < digits.size(); i += 2)
      data += static_cast<char>((16 * value(digits[i])) + value(digits[i + 1]));
    return data;
  }

  template <class Enum>
  Enum choice(std::initializer_list<std::string_view> names) {
    return static_cast<Enum>(std::ranges::find(names, word()) - names.begin());
  }

  std::optional<DType> dtype() {
    const std::string spelled = word();
    const auto found = std::ranges::find(np::detail::all_dtypes, spelled, np::name);
    return found == np::detail::all_dtypes.end() ? std::nullopt : std::optional(*found);
  }

  Array strided_array() {
    const DType type = dtype().value_or(np::bool_);
    std::size_t index = memories_.size();
    if (word() == "new") {
      const std::string data = bytes();
      memories_.push_back(std::make_shared<std::vector<Complex>>((data.size() + 15) / 16));
      std::ranges::copy(data, reinterpret_cast<char*>(memories_.back()->data()));
    } else {
      index = integer();
    }
    char* first = reinterpret_cast<char*>(memories_[index]->data()) + integer();
    const Dims shape = dims();
    const np::WrapOptions placement{.strides = dims(), .owner = memories_[index]};
    return np::detail::visit(
        type, [&]<class T>() { return np::wrap(reinterpret_cast<T*>(first), shape, placement); });
  }

  Operand operand() {
    const std::string kind = word();
    if (kind == "array") return strided_array();
    if (kind == "bool") return np::Scalar(integer() != 0);
    if (kind == "int") return np::Scalar(integer());
    if (kind == "uint") return np::Scalar(std::stoull(word()));
    if (kind == "float") return np::Scalar(real());
    if (kind == "complex") return np::Scalar(Complex{real(), real()});
    return Array{};
  }

  std::vector<Operand> operands() {
    std::vector<Operand> list;
    for (std::int64_t count = integer(); count > 0; --count) list.push_back(operand());
    return list;
  }

  void read_keyword(const std::string& key) {
    if (key == "out") {
      for (const Operand& out : operands()) options.out.push_back(std::get<Array>(out));
    } else if (key == "where") {
      options.where = std::get<Array>(operands()[0]);
    } else if (key == "axes") {
      for (std::int64_t count = integer(); count > 0; --count) options.axes.push_back(dims());
    } else if (key == "signature") {
      for (std::int64_t count = integer(); count > 0; --count) options.signature.push_back(dtype());
    } else if (key == "dtype") {
      options.dtype = dtype();
    } else if (key == "casting") {
      options.casting = choice<np::Casting>({"no", "equiv", "safe", "same_kind", "unsafe"});
    } else if (key == "order") {
      options.order = choice<np::Order>({"C", "F", "A", "K"});
    } else {
      const Dims& list = integers[key] = dims();
      if (key == "axis" && list.size() == 1) options.axis = list[0];
      if (key == "keepdims") options.keepdims = list[0] != 0;
    }
  }
};

}  // namespace test
