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
    const corewise::Dims& loop = call.geometry.loop_shape;
    std::int64_t items = 1;
    for (const std::int64_t extent : loop) items *= extent;
    for (std::int64_t item = 0; item < items; ++item) {
      const auto operand = [&](std::size_t i) {
        const Layout& layout = call.geometry.layouts[i];
        std::byte* data = call.addresses[i].host();
        std::int64_t rest = item;
        for (std::size_t axis = loop.size(); axis-- > 0; rest /= loop[axis]) {
          data += rest % loop[axis] * layout.loop_strides[axis];
        }
        return Matrix(reinterpret_cast<double*>(data), layout.core_shape.data(),
                      layout.core_strides.data());
      };
      multiply(operand(0), operand(1), operand(2));
    }
  }
};

/// A provider looks at a request, and gives a kernel, a reason not to, or nothing.
Answer prepare(const Request& request) {
  if (request.primitive.name != "matmul") return {};
  if (request.geometry.masked) return Declined{"it takes no mask"};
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
