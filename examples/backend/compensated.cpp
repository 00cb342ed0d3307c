// A back end whose float64 products are as accurate as if they were summed in twice the precision
// (Ogita, Rump and Oishi, 2005). It shares native's memory, and leaves everything else to native.

#include <cmath>
#include <corewise/extension.hpp>
#include <corewise/view.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace {

using namespace corewise::extension;  // NOLINT(google-build-using-namespace)
using Matrix = corewise::View<double, 2>;

double dot(const Matrix& a, std::int64_t i, const Matrix& b, std::int64_t j) {
  double sum = 0;
  double lost = 0;
  for (std::int64_t k = 0; k < a.shape(1); ++k) {
    const double product = std::fma(a(i, k), b(k, j), 0.0);  // Rounded, whatever the flags.
    const double next = sum + product;
    const double added = next - sum;
    lost += std::fma(a(i, k), b(k, j), -product) + ((sum - (next - added)) + (product - added));
    sum = next;
  }
  return std::isfinite(sum) ? sum + lost : sum;
}

/// c may be the very same matrix as a or b, so nothing is stored until all is read.
void multiply(const Matrix& a, const Matrix& b, const Matrix& c) {
  const std::int64_t columns = c.shape(1);
  std::vector<double> entries(c.size());
  for (std::int64_t i = 0; i < c.size(); ++i) entries[i] = dot(a, i / columns, b, i % columns);
  for (std::int64_t i = 0; i < c.size(); ++i) c(i / columns, i % columns) = entries[i];
}

/// A kernel gets the whole stack in one call.
class Product final : public Kernel {
 public:
  void run(const Call& call) const override {
    for_each_item(call, [](const StackItem& item) {
      multiply(item.view<double, 2>(0), item.view<double, 2>(1), item.view<double, 2>(2));
    });
  }
};

/// A provider looks at a request, and gives a kernel, a reason not to, or nothing.
Answer prepare(const Request& request) {
  if (request.primitive.name != "matmul") return {};
  for (std::size_t i = 0; i < request.dtypes.size(); ++i) {
    if (request.dtypes[i] != corewise::float64 ||
        request.geometry.layouts[i].dtype != corewise::float64) {
      return Declined{"it takes only float64"};
    }
  }
  return Accepted{std::make_shared<Product>(), "with compensated sums"};
}

Backend open() {
  const Backend& native = corewise::Device("native").backend();
  Backend backend{
      .details = "compensated products", .memory = native.memory, .providers = native.providers};
  backend.providers.insert(backend.providers.begin(), {"compensated", prepare});
  return backend;
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): only if the name is taken
const bool registered = (corewise::register_backend("compensated", open), true);

}  // namespace
