// A program written against the headers of release 09a5b4f, using each of them. It must go on
// compiling without warnings and giving these results, so it is never adapted to the library.

#include <array>
#include <cmath>
#include <complex>
#include <corewise/array.hpp>
#include <corewise/axes.hpp>
#include <corewise/backends.hpp>
#include <corewise/constants.hpp>
#include <corewise/contraction.hpp>
#include <corewise/corewise.hpp>
#include <corewise/creation.hpp>
#include <corewise/cuda.hpp>
#include <corewise/define.hpp>
#include <corewise/device.hpp>
#include <corewise/dims.hpp>
#include <corewise/disk.hpp>
#include <corewise/dtype.hpp>
#include <corewise/dtype_info.hpp>
#include <corewise/elementwise.hpp>
#include <corewise/errors.hpp>
#include <corewise/extension.hpp>
#include <corewise/function.hpp>
#include <corewise/gufunc.hpp>
#include <corewise/index.hpp>
#include <corewise/linalg.hpp>
#include <corewise/manipulation.hpp>
#include <corewise/norms.hpp>
#include <corewise/operators.hpp>
#include <corewise/primitive.hpp>
#include <corewise/random.hpp>
#include <corewise/reduction.hpp>
#include <corewise/scalar.hpp>
#include <corewise/searching.hpp>
#include <corewise/sets.hpp>
#include <corewise/sorting.hpp>
#include <corewise/statistics.hpp>
#include <corewise/view.hpp>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace np = corewise::native;
namespace la = np::linalg;
using np::Array;
using np::Dims;
using np::Slice;

namespace {

int failures = 0;

void check(bool holds, int line = __builtin_LINE()) {
  if (!holds) std::cerr << "line " << line << " no longer holds\n";
  failures += holds ? 0 : 1;
}

void equals(const Array& got, const std::vector<double>& wanted, int line = __builtin_LINE()) {
  check(got.size() == std::ssize(wanted) && np::allclose(np::ravel(got), np::array(wanted)), line);
}

template <class Error>
bool throws(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

void arrays_and_views() {
  const Array a = np::arange(6.0).reshape({2, 3});
  const Dims& shape = a.shape();
  check(shape == Dims{2, 3} && a.shape(-1) == 3 && a.T().strides() == Dims{8, 24});
  check(std::span(a.mT().shape()).size() == 2 && np::to_string(shape) == "(2, 3)");
  check(a.defined() && a.ndim() == 2 && a.nbytes() == 48 && a.writeable() && a.c_contiguous());
  check(a.copy(np::Order::F).f_contiguous() && np::broadcast_shapes(3, {2, 1}) == shape);
  check(a.data<double>()[4] == 4 && a.untyped_data() == a.data<const double>());
  const np::View<const double, 2> turned = a.T().view<const double, 2>();
  check(turned(2, 1) == 5 && turned.shape(0) == 3 && turned.size() == 6 && *turned.data() == 0);
  check(np::View<double, 1>(a.data<double>(), &shape[1], &a.strides()[1])[2] == 2);
  check(a[{1, 2}].item<int>() == 5 && a[0].to_vector<float>() == std::vector<float>{0, 1, 2});
  equals(a[{np::ellipsis, np::newaxis, Slice{.start = 2, .stop = 0, .step = -2}}], {2, 5});
  a[a > 3] = -1;
  a[{np::array({0}), np::Index(1)}] += 10;
  np::set_item(a, {{np::array({1}), 0}}, 7);
  equals(np::get_item(a, {{np::array({1, 0})}}), {7, -1, -1, 0, 11, 2});
  check(np::repr(a[0]) == "array([ 0., 11.,  2.])" && np::to_string(a[1]) == "[ 7. -1. -1.]");
  const np::Input number = 2.5;
  check(number.array() == nullptr && number.scalar().as<float>() == 2.5F);
  check(np::Input(a).array()->size() == 6 && np::result_type({a, 1}) == np::float64);
}

void dtypes_and_creation() {
  check(np::dtype_of<np::Half> == np::float16 && np::itemsize(np::complex64) == 8);
  check(np::kind(np::uint8) == 'u' && np::name(np::DType::bool_) == "bool");
  check(np::can_cast(np::int64, np::int8, np::Casting::same_kind));
  check(np::promote_types(np::int8, np::uint8) == np::int16 && np::isdtype(np::int8, "integral"));
  check(np::finfo(np::float32).eps == 0x1p-23 && np::iinfo(np::uint8).max == 255);
  check(!np::Scalar(300).fits(np::uint8) &&
        np::Scalar(std::complex(1.0)).dtype() == np::complex128);
  check(np::pi > np::e && np::inf > 0 && std::isnan(np::nan));
  const np::Namespace xp = np::backend("native");
  equals(xp.linspace(0, 1, 2, {.dtype = np::float32, .endpoint = false}), {0, 0.5});
  equals(np::full(2, 3) + np::ones(2, np::int8) + np::zeros_like(np::empty(2)), {4, 4});
  equals(np::triu(np::eye(2, 2, 1)) + np::tril(np::identity(2)) + np::diag(np::arange(2)),
         {1, 1, 0, 2});
  equals(np::meshgrid({np::arange(2), np::arange(1)}, np::Indexing::ij)[0], {0, 1});
  const auto values = std::make_shared<std::vector<double>>(std::vector{1.0, 2.0, 3.0});
  equals(np::wrap(values->data(), 2, {.strides = 16, .owner = values}), {1, 3});
  equals(np::asarray(np::full_like(np::ones_like(np::empty(1)), 2.5), np::int32), {2});
}

void ufuncs_and_compositions() {
  const Array v = np::array({3.0, 1.0, 2.0});
  const Array m = np::array({{1, 2}, {3, 4}});
  equals((-v * 2) + (v / (v + 0)) - (v % 2), {-6, -2, -3});
  equals(((m << 1) | 1) ^ (~m & 2), {1, 5, 7, 11});
  equals(np::add(v, 1, {.out = np::zeros(3), .where = !(v < 2), .casting = np::Casting::safe}),
         {4, 0, 3});
  equals(np::where(v >= 2, np::sqrt(np::square(v)), np::clip(v, 1.5)), {3, 1.5, 2});
  equals(np::round(np::real(v) / 3, 1) + np::imag(v), {1, 0.3, 0.7});
  check(np::array_equal(np::isclose(v, 1, {.rtol = 0, .atol = 1}), v != 3));
  equals(np::multiply.reduce(np::subtract.accumulate(v)), {0});
  equals(np::add.outer(v[Slice{2}], v), {5, 3, 4});
  const np::Gufunc named = np::builtin_gufuncs().at("linalg.solve");
  check(named.name() == "solve" && named.nin() == 2 && named.nout() == 1 && !named.identity());
  check(named.types().size() == 4 && !named.summary().empty() && !named.signature().empty());
  Array result;
  np::maximum.call(std::vector<np::Input>{v, 2}, {}, {&result, 1});
  equals(result, {3, 2, 2});

  equals(np::sum(m, {.axis = np::Axes{0}, .dtype = np::float32, .keepdims = true}), {4, 6});
  equals(np::prod(m) + np::max(m, {.initial = 9}) + np::min(m) + np::count_nonzero(m), {38});
  check(np::all(m > 0) && np::any(m == 4));
  equals(np::cumulative_sum(v, {.include_initial = true}), {0, 3, 4, 6});
  equals(np::cumsum(v) + np::cumprod(v) - np::cumulative_prod(v), {3, 4, 6});
  equals(np::mean(v) + np::var(v, {}, 1) + np::std(v, {}, 1) + np::median(m, {0, 1}), {6.5});
  equals(np::quantile(v, 0.25) + np::diff(v, {.n = 2}), {4.5});
  equals(np::sort(v, -1, true) + np::argsort(v), {4, 4, 1});
  equals(np::searchsorted(np::sort(v), 2, np::Side::right) + np::argmax(v) + np::argmin(v), {3});
  equals(np::flatnonzero(v > 1) + np::nonzero(np::isin(v, 1, true))[0], {0, 4});
  const auto [distinct, first, inverse, counts] = np::unique_all(np::repeat(v, 2));
  equals(distinct + first + counts, {5, 8, 5});
  equals(np::unique(v, {.return_inverse = true}).inverse_indices, {2, 0, 1});
  equals(np::concat({np::flip(v), np::roll(v, 1)}), {2, 1, 3, 2, 3, 1});
  equals(np::pad(np::tile(v[0], 1), {{.before = 1, .after = 0}}, np::PadMode::edge), {3, 3});
  equals(np::squeeze(np::moveaxis(np::expand_dims(np::transpose(m), 0), 0, 1)), {1, 3, 2, 4});
  equals(np::take(np::stack(np::unstack(m), 1), np::array({1})), {3});
  equals(np::diagonal(np::sliding_window_view(np::broadcast_to(v, 3), 2)), {3, 2});
  equals(np::einsum("ii", {m}) + np::trace(np::outer(v, v)) + np::dot(v, v), {33});
  equals(np::tensordot(m, m) + np::vecdot(v, v), {44});
}

void linear_algebra() {
  const Array a = np::array({{4.0, 0.0}, {0.0, 9.0}});
  const Array b = np::array({4.0, 18.0});
  for (const Array& x :
       {la::solve(a, b), np::matvec(la::inv(a), b), np::matmul(la::pinv(a), b),
        la::lu_solve(la::lu_factor(a), b, la::Trans::T), la::lstsq(a, b, 1e-9).x,
        la::cho_solve({la::cholesky(a, {.upper = true}), false}, b), la::tensorsolve(a, b),
        la::solve_triangular(a, b, {.lower = true}), np::vecmat(b, la::matrix_power(a, -1))}) {
    equals(x, {1, 2});
  }
  const auto [w, vectors] = la::eigh(a, {.UPLO = 'U'});
  equals(w + la::eigvalsh(a) + np::real(np::sort(la::eig(a).eigenvalues)), {12, 27});
  equals(la::svd(a, false).S + la::svdvals(a), {18, 8});
  equals(np::abs(la::qr(a, la::QRMode::r).R), {4, 0, 0, 9});
  equals(la::det(a) + la::slogdet(a).sign + la::cond(a) + la::trace(a), {52.25});
  const Array five = np::array(5.0);
  la::Cutoff cutoff{.atol = five, .hermitian = true};
  cutoff.rtol = 1e-3;
  const std::optional<np::Input>& absolute = cutoff.atol;
  check(absolute && absolute->array()->ndim() == 0);
  equals(la::matrix_rank(a, cutoff), {1});
  equals(la::norm(b, {.ord = 1}) + la::matrix_norm(a, {.ord = "nuc"}), {35});
  equals(la::vector_norm(la::multi_dot({a, la::tensorinv(a, 1), b}), {.ord = np::inf}), {18});
  try {
    la::inv(np::stack({a, 0 * a}));
    check(false);
  } catch (const np::LinAlgError& error) {
    check(error.indices == std::vector<Dims>{Dims{1}});
  }
  check(bool(np::all(np::isnan(la::inv(0 * a, {.errors = np::Errors::nan})))));
}

void users_functions() {
  const auto steps = np::gufunc<float, double>(
      "(n)->(m)",
      []<class T>(np::View<const T, 1> x, np::View<T, 1> d) {
        for (std::int64_t i = 0; i < d.size(); ++i) d[i] = x[i + 1] - x[i];
      },
      {.name = "steps", .sizes = [](np::CoreSizes& n) { n["m"] = n["n"] - 1; }, .threaded = false});
  const Array x = np::array({1.0, 4.0, 9.0});
  equals(steps(x), {3, 5});
  equals(np::gufunc("()->()", [](double in, double& out) { out = 2 * in; })(x), {2, 8, 18});
  const auto ends = np::gufunc("(n),()->(),()", [](const Array& v, const Array& k) {
    return std::pair{v[0] * k, v[-1] + k};
  });
  equals(ends(x, 2)[1], {11});
  const auto scaled = np::fuse(
      [](const Array& v, const Array& k) { return np::where(~(k > 5), v * np::pow(k, 2), v); });
  check(scaled(x.astype(np::float32), 2).dtype() == np::float32);
  equals(scaled(x, 2), {4, 16, 36});
  const std::map<std::string, np::Input, std::less<>> names{{"x", x}, {"k", 2}};
  equals(np::evaluate("sqrt(x) * k", names), {2, 4, 6});
  const auto hashed = np::fuse([](const Array& seed) {
    return np::fori_loop(0, 3, [](const Array& i, const Array& h) { return (h * 31) + i; }, seed);
  });
  for (const np::DType dtype : {np::uint16, np::uint64, np::float32}) {
    equals(hashed(np::ones(1, dtype)), {29824});
  }
  using State = std::array<Array, 2>;
  const State end =
      np::while_loop([](const State& s) { return s[0] > 2; },
                     [](const State& s) { return State{s[0] / 2, s[1] + 1}; }, State{x, 0 * x}, 9);
  equals(end[1], {0, 1, 3});
  np::random::Generator rng = np::random::default_rng(0);
  check(rng.random().item<double>() == (0xe169c58d6627e8d5 >> 11) * 0x1p-53);
  check(rng.seed() == 0 && rng.position() == 1 && rng.device() == np::Device("native"));
  np::random::Generator twin(rng.device(), 0, 1);
  check(np::array_equal(rng.normal(0, 1, Dims{2}), twin.standard_normal(2)));
  equals(rng.integers(3, 4) + rng.uniform(1, 1) + np::sum(rng.permutation(3)), {7});
}

/// Host memory by another name, with only what a memory had to define.
class PlainMemory final : public corewise::extension::Memory {
 public:
  using Address = corewise::extension::Address;
  using Buffer = corewise::extension::Buffer;

  bool is_host() const override { return true; }
  Buffer allocate(std::int64_t bytes) const override {
    return np::Device("native").backend().memory->allocate(bytes);
  }
  Buffer adopt(void* block, std::shared_ptr<const void> owner) const override {
    return {owner, block};
  }
  void read(Address from, void* to, std::int64_t bytes) const override {
    std::memcpy(to, from.host(), bytes);
  }
  void write(const void* from, Address to, std::int64_t bytes) const override {
    std::memcpy(to.host(), from, bytes);
  }
};

/// The negative of one number is 42.
class WrongNegative final : public corewise::extension::Kernel {
 public:
  void run(const corewise::extension::Call& call) const override {
    check(call.geometry.operands() == 2 && !call.in_place && !call.geometry.layouts[0].on_host);
    *reinterpret_cast<double*>(call.addresses[1].host()) = 42;
  }
};

void back_ends(const std::string& folder) {
  namespace ext = corewise::extension;
  np::register_backend("mine", [] {
    static const PlainMemory memory;
    ext::Backend backend = np::Device("native").backend();
    backend.memory = &memory;
    backend.automatic = false;
    const auto prepare = [](const ext::Request& request) -> ext::Answer {
      const ext::Primitive& primitive = request.primitive;
      if (primitive.name != "map" || primitive.variant.upper) return {};
      if (primitive.function != "negative") return ext::Declined{"not mine"};
      return ext::Accepted{.kernel = std::make_shared<WrongNegative>(), .description = "mine"};
    };
    backend.providers.insert(backend.providers.begin(), ext::Provider{"mine", prepare});
    return backend;
  });
  {
    const auto scope = np::use("mine");
    check(np::default_device().name() == "mine" && np::backends().at("mine").available);
    equals((-corewise::ones({})).to_device("native"), {42});
  }
  np::set_num_threads(np::get_num_threads());
  check(np::counters().at("launches") > 0);
  check(np::explain({.source = true}, np::sqrt, np::ones(1)).starts_with("sqrt on native"));

  namespace disk = corewise::disk;
  disk::set_memory_limit(disk::get_memory_limit() / 2);
  disk::set_scratch_folder(disk::get_scratch_folder());
  disk::set_tile_device(disk::get_tile_device());
  disk::set_progress([](const disk::Progress& at) { check(at.ended || at.done < 1); });
  const std::string path = folder + "/released.npy";
  disk::save(path, disk::arange(3.0));
  const Array opened = disk::open(path, disk::Mode::update);
  opened *= 2;
  disk::flush(opened);
  equals(np::load(path), {0, 2, 4});
  std::filesystem::remove(path);

  const corewise::cuda::Stream stream = nullptr;
  check(throws<np::Error>([&] { corewise::cuda::lend(np::ones(1), stream); }));
  check(throws<np::Error>([] { corewise::cuda::borrow(&failures, np::int32, true, 1); }));
  check(throws<np::OSError>([&] { np::load(path); }));
  check(throws<np::AxisError>([] { np::sum(np::ones(1), {.axis = 1}); }));
  check(throws<np::ValueError>([] { np::backend("none"); }));
  check(throws<np::TypeError>([] { ~np::ones(1); }));
  check(throws<np::IndexError>([] { np::ones(1)[1]; }));
  check(throws<np::OverflowError>([] { np::full(1, 300, np::uint8); }));
  check(throws<np::MemoryError>([] { np::empty(std::int64_t{1} << 55); }));
  check(throws<np::BackendError>([] { np::backend("cuda:31"); }));
}

}  // namespace

int main() {
  arrays_and_views();
  dtypes_and_creation();
  ufuncs_and_compositions();
  linear_algebra();
  users_functions();
  back_ends(std::filesystem::current_path());
  return failures;
}
