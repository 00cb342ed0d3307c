#include <corewise/extension.hpp>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <thread>
#include <vector>

#include "support.hpp"

namespace test {
namespace {

namespace extension = corewise::extension;

/// A memory that is not the host's, as a GPU's would be, with one provider that always declines.
class DistantMemory final : public extension::Memory {
 public:
  bool is_host() const override { return false; }
  extension::Buffer allocate(std::int64_t bytes) const override {
    return std::make_shared<std::vector<char>>(bytes);
  }
  extension::Buffer adopt(void* block, std::shared_ptr<const void> owner) const override {
    return {owner, block};
  }
  void read(extension::Address from, void* to, std::int64_t bytes) const override {
    std::memcpy(to, at(from), bytes);
  }
  void write(const void* from, extension::Address to, std::int64_t bytes) const override {
    std::memcpy(at(to), from, bytes);
  }

 private:
  static char* at(extension::Address address) {
    return static_cast<std::vector<char>*>(address.block)->data() + address.offset;
  }
};

np::Device distant() {
  static const DistantMemory memory;
  const auto decline = [](const extension::Request&) -> extension::Answer {
    return extension::Declined{"too far"};
  };
  static const extension::Backend backend{
      .memory = &memory, .providers = {{"idle", decline}}, .name = "distant"};
  return np::Device(backend);
}

TEST(Backends, AreListedAndChosenByName) {
  const np::BackendInfo native = np::backends().at("native");
  EXPECT_TRUE(native.available);
  EXPECT_EQ(native.reason, "");
  if (const char* wanted = std::getenv("COREWISE_ISA")) {  // NOLINT(concurrency-mt-unsafe)
    EXPECT_EQ(native.details, wanted);
  }
  EXPECT_EQ(corewise::backend("auto").ones({1}).device(), corewise::default_device());
  EXPECT_ERROR(ValueError, "expected native, blas", corewise::backend("tpu"));
}

TEST(Backends, UseIsScopedAndPerThread) {
  const np::Device usual = corewise::default_device();
  {
    const auto scope = corewise::use(distant());
    EXPECT_EQ(corewise::empty({2}).device(), distant());
    EXPECT_EQ(np::empty({2}).device(), "native");
    std::thread([&] { EXPECT_EQ(corewise::empty({2}).device(), usual); }).join();
  }
  EXPECT_EQ(corewise::default_device(), usual);
}

TEST(Backends, CanBeRegisteredFromOutside) {
  static int opened = 0;
  corewise::register_backend("twin", [] {
    ++opened;
    extension::Backend twin = np::Device("native").backend();
    twin.automatic = false;
    return twin;
  });
  EXPECT_EQ(opened, 0);
  const Array sum = np::ones({2}) + corewise::backend("twin").ones({2});
  EXPECT_EQ(sum.device().name(), "twin");
  EXPECT_IDENTICAL(sum, np::full({2}, 2.0));
  EXPECT_NE(corewise::backend("auto").device(), "twin");
  EXPECT_EQ(opened, 1);

  corewise::register_backend("broken",
                             []() -> extension::Backend { throw np::Error("no driver"); });
  EXPECT_EQ(np::backends().at("broken").reason, "no driver");
  EXPECT_ERROR(BackendError, "broken is unavailable: no driver", corewise::backend("broken"));
  for (const char* name : {"twin", "auto", "", "Twin", "2nd", "a.b"}) {
    EXPECT_ERROR(ValueError, "register_backend: wants",
                 corewise::register_backend(name, [] { return extension::Backend{}; }));
  }
}

/// Gives 7 for every sum of a vector of float64, so that it shows where it has run.
class Sevens final : public extension::Kernel {
 public:
  void run(const extension::Call& call) const override {
    for_each_item(call, [](const extension::StackItem& item) { item.view<double, 0>(1)() = 7; });
  }
};

TEST(Backends, OwnKernelsRunInsideTracedFunctions) {
  extension::Backend sevens = np::Device("native").backend();
  const auto prepare = [](const extension::Request& request) -> extension::Answer {
    if (request.primitive.name != "reduce" || request.program) return {};
    return extension::Accepted{std::make_shared<Sevens>(), "always 7"};
  };
  sevens.providers.insert(sevens.providers.begin(), {"sevens", prepare});
  sevens.automatic = false;
  corewise::register_backend("sevens", [=] { return sevens; });
  const Array x = corewise::backend("sevens").ones({5, 40, 3})(Slice{}, Slice{1});
  const Array mask = np::arange(39) % 2 == 0;

  const auto body = [](const Array& item) { return np::sum(item * 2) + 1; };
  const auto f = np::gufunc("(n)->()", body);
  const auto in_a_loop = np::gufunc("(n)->()", [&](const Array& item) {
    return np::fori_loop(
        0, 3, [&](const Array& /*i*/, const Array& total) { return total + f(item * total); },
        item[0]);
  });
  const Array threes = x * 3;
  EXPECT_IDENTICAL(f(threes, {.where = mask}), np::where(mask, np::full({5, 39}, 8.0), 0));
  EXPECT_IDENTICAL(in_a_loop(threes), np::full({5, 39}, 27.0));
  EXPECT_IDENTICAL(np::compile(f, threes)(threes), np::full({5, 39}, 8.0));
  EXPECT_IDENTICAL(np::compile(f, np::ones(3))(threes), np::full({5, 39}, 8.0));
  const auto fused = np::fuse(body);
  EXPECT_IDENTICAL(fused(np::full(3, 3.0)), np::array(19.0));
  EXPECT_IDENTICAL(fused(threes(0, 0)), np::array(8.0));
  const Array sums = np::zeros({5, 39});
  np::sum(x, {.axis = -1, .out = sums});
  EXPECT_IDENTICAL(sums, np::full({5, 39}, 7.0));

  // A body with no step of theirs is still one kernel.
  const std::int64_t before = np::counters()["launches"];
  np::gufunc("(n)->()", [](const Array& item) { return np::vecdot(item, item + 1); })(x);
  EXPECT_EQ(np::counters()["launches"], before + 1);
}

TEST(Backends, DataMovesOnlyByToDevice) {
  const Array here = np::arange(6).reshape({2, 3}).T();
  const Array there = here.to_device(distant());
  EXPECT_IDENTICAL(there.T()[1].to_device("native"), here.T()[1]);
  const Array same = here.to_device("native");
  EXPECT_EQ(same.data<std::int64_t>(), here.data<std::int64_t>());
  EXPECT_ERROR(ValueError, "got native and distant; move one with to_device", here + there);
  EXPECT_ERROR(ValueError, "to_device", there.data<std::int64_t>());
  EXPECT_ERROR(BackendError, "idle declined: too far", there + 1);
}

TEST(Explain, NamesTheKernelAndWhyOthersDeclined) {
  const Array stack = np::zeros({100, 3, 3}, np::int32);
  const std::string lanes = np::explain(np::linalg::inv, stack);
  EXPECT_TRUE(lanes.starts_with(
      "inv on native, loop (100,): int32(3, 3) as float64 -> float64(3, 3)\n  lanes runs it: " +
      np::backends()["native"].details))
      << lanes;
  const std::string single = np::explain(np::linalg::inv, np::zeros({100, 80, 80}));
  EXPECT_NE(single.find("lanes declined: a matrix in every lane would outgrow"), std::string::npos)
      << single;
  EXPECT_NE(single.find("blocked runs it"), std::string::npos) << single;
}

TEST(Explain, RunsNothing) {
  const Array x = np::ones({3});
  const auto before = np::counters();
  const std::string text = np::explain([&] {
    x += 1;
    if (np::sum(x).item<double>() > 0) np::sqrt(x);
  });
  EXPECT_EQ(np::counters(), before);
  EXPECT_IDENTICAL(x, np::ones({3}));
  EXPECT_NE(text.find("sum on native"), std::string::npos) << text;
  EXPECT_TRUE(text.ends_with("what follows depends on the values\n")) << text;
}

TEST(Counters, OneLaunchWhateverTheStack) {
  for (const std::int64_t count : {1, 30000}) {
    const Array a = np::broadcast_to(np::eye(2, np::int8), {count, 1, 2, 2});
    const Array b = np::ones({3, 2, 1});
    const std::int64_t before = np::counters()["launches"];
    np::linalg::solve(a, b);
    EXPECT_EQ(np::counters()["launches"], before + 1);
  }
}

#if defined(__linux__) && !defined(COREWISE_SANITIZE)
TEST(Scratch, DoesNotGrowWithTheStack) {
  const auto kilobytes = [](const std::string& field) {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != field;) continue;
    std::int64_t value = 0;
    status >> value;
    return value;
  };
  // Larger than any block that the allocator may have kept from other tests.
  constexpr std::int64_t count = 4'000'000;
  const Array a = np::broadcast_to(np::eye(3, np::float32), {count, 3, 3}).copy();
  const Array mask = np::ones({count}, np::bool_);
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
  const std::int64_t before = kilobytes("VmHWM:");
  np::linalg::inv(a, {.out = a, .where = mask, .dtype = np::float64});
  np::matmul(a, a, {.out = a});
  np::sum(a, {.dtype = np::float64});
  ASSERT_GT(before, 0);
  EXPECT_LT(kilobytes("VmHWM:") - before, 3000);
}
#endif

}  // namespace
}  // namespace test
