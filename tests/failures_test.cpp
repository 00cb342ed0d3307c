// What an error in a traced function says. python/test_failed_items.py has lines and back ends.

#include <corewise/extension.hpp>
#include <cstdint>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "support.hpp"

namespace test {
namespace {

namespace extension = corewise::extension;

auto pick_from_inverse() {
  return np::gufunc("(2,2),()->(2)",
                    [](const Array& a, const Array& i) -> Array { return np::linalg::inv(a)[i]; },
                    {.name = "pick"});
}

Array one_singular() { return np::stack({np::eye(2), np::zeros({2, 2}), np::eye(2)}); }

TEST(Failures, NameTheFunctionAndTheRoutine) {
  const auto pick = pick_from_inverse();
  EXPECT_ERROR(LinAlgError, "pick: inv: 1 of 3 matrices is singular, the first at (1,)",
               pick(one_singular(), np::zeros({3}, np::int64)));
  EXPECT_ERROR(IndexError, "pick: index: an index is out of bounds, for the item at (2,)",
               pick(one_singular(), np::arange(3), {.errors = np::Errors::nan}));
}

/// Runs another kernel with a list of failures of its own, as a back end that cuts up calls would.
class Relay final : public extension::Kernel {
 public:
  explicit Relay(std::shared_ptr<const extension::Kernel> inner) : inner_(std::move(inner)) {}

  void run(const extension::Call& call) const override {
    std::vector<std::int64_t> own;
    inner_->run({call.geometry, call.addresses, call.in_place, &own});
    for (const std::int64_t position : own) {
      EXPECT_EQ(position, 1);
      if (call.failures != nullptr) call.failures->push_back(position);
    }
  }

 private:
  std::shared_ptr<const extension::Kernel> inner_;
};

TEST(Failures, PassThroughABackEndThatKnowsOnlyPositions) {
  corewise::register_backend("relay", [] {
    extension::Backend relay = np::Device("native").backend();
    relay.automatic = false;
    for (extension::Provider& provider : relay.providers) {
      provider.prepare = [prepare = provider.prepare](const extension::Request& request) {
        extension::Answer answer = prepare(request);
        if (auto* const accepted = std::get_if<extension::Accepted>(&answer))
          accepted->kernel = std::make_shared<Relay>(accepted->kernel);
        return answer;
      };
    }
    return relay;
  });
  const auto pick = pick_from_inverse();
  const Array a = one_singular().to_device("relay");
  const Array zeros = np::zeros({3}, np::int64);
  EXPECT_ERROR(LinAlgError, "pick: inv: 1 of 3 matrices is singular", pick(a, zeros));
  EXPECT_EQ(np::isnan(pick(a, zeros, {.errors = np::Errors::nan})).to_vector<bool>(),
            (std::vector{false, false, true, true, false, false}));
  EXPECT_ERROR(IndexError, "out of bounds", pick(a, np::arange(3), {.errors = np::Errors::nan}));
}

TEST(Failures, MistakesNameTheOperation) {
  const auto run = [](Array (*body)(const Array&)) { np::fuse(body)(np::ones({2})); };
  EXPECT_ERROR(TypeError,
               "fuse: item: ", run([](const Array& x) { return x * x[0].item<double>(); }));
  EXPECT_ERROR(TypeError, "sum(x, where=mask)",
               run([](const Array& x) -> Array { return x[x > 0]; }));
  EXPECT_ERROR(TypeError,
               "fuse: unique: ", run([](const Array& x) { return np::unique(x).values; }));
  EXPECT_ERROR(TypeError, "all(isclose(a, b))",
               run([](const Array& x) { return x * np::allclose(x, 1); }));
  EXPECT_ERROR(TypeError, "all(a == b)",
               run([](const Array& x) { return x * np::array_equal(x, x); }));
}

}  // namespace
}  // namespace test
