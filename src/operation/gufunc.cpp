#include <atomic>
#include <corewise/errors.hpp>
#include <corewise/gufunc.hpp>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/fork.hpp"
#include "core/text.hpp"
#include "operation/engine.hpp"
#include "operation/plan.hpp"

namespace corewise {
namespace {

/// A copy that is never freed, so that a view of it may outlive a temporary gufunc.
std::string_view interned(const std::string& words) {
  static auto& all = *new std::set<std::string>;
  const std::scoped_lock lock(detail::brief_mutex());
  return *all.insert(words).first;
}

}  // namespace

Gufunc::Gufunc(std::shared_ptr<const detail::Operation> defined)
    : defined_(std::move(defined)),
      name_(interned(defined_->name)),
      signature_(interned(defined_->signature.text)),
      operation_(defined_.get()) {}

Gufunc::Gufunc(const Gufunc& other) { *this = other; }

Gufunc& Gufunc::operator=(const Gufunc& other) {
  if (this == &other) return *this;
  builtin_ = other.builtin_;
  defined_ = other.defined_;
  name_ = other.name_;
  signature_ = other.signature_;
  operation_ = other.operation_.load();
  return *this;
}

const detail::Operation& Gufunc::operation() const {
  if (const detail::Operation* known = operation_.load(std::memory_order_acquire)) return *known;
  const detail::Operation& found = detail::builtin(builtin_);
  operation_.store(&found, std::memory_order_release);
  return found;
}

const detail::Operation& detail::operation_behind(const Gufunc& gufunc) {
  return gufunc.operation();
}

std::string_view Gufunc::name() const { return defined_ ? name_ : operation().name; }
std::string_view Gufunc::signature() const {
  return defined_ ? signature_ : operation().signature.text;
}
std::string_view Gufunc::summary() const { return operation().summary; }
std::optional<Scalar> Gufunc::identity() const { return operation().identity(); }
std::size_t Gufunc::nin() const { return operation().inputs(); }
std::size_t Gufunc::nout() const { return operation().operands() - operation().inputs(); }

std::vector<std::vector<DType>> Gufunc::types() const {
  std::vector<std::vector<DType>> loops;
  for (const detail::DTypes& loop : operation().loops) loops.emplace_back(loop.begin(), loop.end());
  return loops;
}

void Gufunc::call(std::span<const Input> inputs, const Options& options,
                  std::span<Array> results) const {
  if (results.size() != nout()) {
    detail::fail<TypeError>(name(), "gives ", nout(), " results, got room for ", results.size());
  }
  const detail::Operation& own = operation();
  if (own.run_ready && own.run_ready(detail::Arguments(own, inputs, options), results)) return;
  detail::execute(own, inputs, options, results);
}

std::map<std::string, Gufunc> builtin_gufuncs() {
  std::map<std::string, Gufunc> all;
  for (const auto& [name, operation] : detail::public_builtins()) {
    all.emplace(name, Gufunc(operation->name.c_str()));
  }
  return all;
}

}  // namespace corewise
