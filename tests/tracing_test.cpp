// Holds the routines to the vocabulary of algorithm/lanes.hpp. Here no value or index exists while
// a routine runs, and each loop body is entered once: all it can do is record a program, as it
// will for a GPU. The program is then played on one matrix.

#include <cmath>
#include <corewise/primitive.hpp>
#include <deque>
#include <functional>

#include "algorithm/routines.hpp"
#include "support.hpp"

namespace tracing {

namespace algorithm = corewise::detail::algorithm;

using Block = std::vector<std::function<void()>>;

/// The program being recorded, and the storage that it will use.
struct Tape {
  Block* block = nullptr;
  std::deque<std::vector<double>> numbers;
  std::deque<double*> places;

  Block record(const auto& body) {
    Block inner;
    Block* outer = std::exchange(block, &inner);
    body();
    block = outer;
    return inner;
  }
};
Tape tape;  // NOLINT(bugprone-throwing-static-initialization)

void emit(std::function<void()> step) { tape.block->push_back(std::move(step)); }
void play(const Block& block) {
  for (const auto& step : block) step();
}

/// A variable of the recorded program. `Kind` keeps values, masks and indices apart.
template <class Kind>
struct Variable {
  double** place = &tape.places.emplace_back(tape.numbers.emplace_back(1).data());

  Variable() = default;
  explicit(!std::is_integral_v<Kind>) Variable(double constant) {
    set([=] { return constant; });
  }
  Variable(const Variable& other) { *this = other; }
  Variable& operator=(const Variable& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    set([from = other.place] { return **from; });
    return *this;
  }
  ~Variable() = default;

  void set(std::function<double()> value) {
    emit([to = place, value = std::move(value)] { **to = value(); });
  }
};
using Real = Variable<double>;
using Mask = Variable<struct Truth>;
using Index = Variable<int>;

template <class Result>
Result compute(auto f, const auto&... operands) {
  Result result;
  result.set([f, ... places = operands.place] { return static_cast<double>(f(**places...)); });
  return result;
}

// clang-format off
using R = const Real&;
Real operator+(R a, R b) { return compute<Real>(std::plus{}, a, b); }
Real operator-(R a, R b) { return compute<Real>(std::minus{}, a, b); }
Real operator*(R a, R b) { return compute<Real>(std::multiplies{}, a, b); }
Real operator/(R a, R b) { return compute<Real>(std::divides{}, a, b); }
Real operator-(R a) { return compute<Real>(std::negate{}, a); }
Mask operator==(R a, R b) { return compute<Mask>(std::equal_to{}, a, b); }
Mask operator<(R a, R b) { return compute<Mask>(std::less{}, a, b); }
Mask operator>(R a, R b) { return b < a; }
Mask operator&(const Mask& a, const Mask& b) { return compute<Mask>(std::logical_and{}, a, b); }
Mask operator|(const Mask& a, const Mask& b) { return compute<Mask>(std::logical_or{}, a, b); }
Mask operator!(const Mask& a) { return compute<Mask>(std::logical_not{}, a); }
Index operator+(const Index& a, const Index& b) { return compute<Index>(std::plus{}, a, b); }
Index operator-(const Index& a, const Index& b) { return compute<Index>(std::minus{}, a, b); }
Real select(const Mask& m, R a, R b) { return compute<Real>([](double c, double x, double y) { return c != 0 ? x : y; }, m, a, b); }
Real fma(R a, R b, R c) { return c + (a * b); }
Real fnma(R a, R b, R c) { return c - (a * b); }
Real min(R a, R b) { return select(a < b, a, b); }
Real max(R a, R b) { return select(a > b, a, b); }
Real abs(R a) { return compute<Real>([](double x) { return std::abs(x); }, a); }
Real sqrt(R a) { return compute<Real>([](double x) { return std::sqrt(x); }, a); }
Real rsqrt(R a) { return Real(1) / sqrt(a); }
Real log(R a) { return compute<Real>([](double x) { return std::log(x); }, a); }
Real copysign(R a, R b) { return compute<Real>([](double x, double y) { return std::copysign(x, y); }, a, b); }
Real exponent(R a) { return compute<Real>([](double x) { return std::logb(x); }, a); }
Real power_of_two(R e) { return compute<Real>([](double x) { return std::exp2(x); }, e); }
// clang-format on

using Complex = algorithm::Complex<Real>;
constexpr std::int64_t pitch = 16;

template <class E>
struct Local {
  double* data = tape.numbers.emplace_back(2 * pitch * pitch).data();
  std::shared_ptr<std::deque<E>> elements = std::make_shared<std::deque<E>>();

  E& operator()(const Index& column) const { return (*this)(0, column); }
  E& operator()(const Index& row, const Index& column) const {
    const auto aim = [&](const Real& part, int offset) {
      emit([place = part.place, first = data + offset, i = row.place, j = column.place] {
        *place = first + static_cast<std::int64_t>(2 * ((**i * pitch) + **j));
      });
    };
    // Whatever initialises the element must not be played: it would overwrite the array.
    tape.record([&] { elements->emplace_back(); });
    E& element = elements->back();
    if constexpr (algorithm::is_complex<E>) {
      aim(element.re, 0);
      aim(element.im, 1);
    } else {
      aim(element, 0);
    }
    return element;
  }
};

/// Operands are complex128 matrices.
struct Lanes {
  using Scalar = double;
  using Real = tracing::Real;
  using Mask = tracing::Mask;

  std::vector<corewise::Array> arrays;
  bool failed = false;

  std::int64_t extent(std::size_t operand, std::int64_t axis) const {
    return arrays[operand].shape(axis);
  }
  std::size_t operands() const { return arrays.size(); }
  static corewise::detail::Variant variant() { return {}; }
  static Real real(const Index& i) { return compute<Real>(std::identity{}, i); }
  template <int N>
  static Index constant() {
    return N;
  }
  static Index index(std::int64_t size) { return static_cast<double>(size); }
  void with_extent(const Index& /*n*/, std::size_t operand, std::int64_t axis,
                   const auto& body) const {
    body(Index(static_cast<double>(extent(operand, axis))));
  }

  static void loop(const Index& begin, const Index& end, const auto& body) {
    const Index i;
    emit([at = i.place, from = begin.place, to = end.place, block = tape.record([&] { body(i); })] {
      for (** at = **from; **at < **to; ++**at) play(block);
    });
  }
  static void loop_down(const Index& begin, const Index& end, const auto& body) {
    loop(begin, end, [&](const Index& i) { body(end - 1 - (i - begin)); });
  }
  static void for_strips(const Index& begin, const Index& end, const auto& body) {
    body(begin, end - begin);
  }
  static void for_panels(const Index& n, const auto& body) { body(Index(0), n); }
  static void if_any(const Mask& mask, const auto& body) {
    emit([holds = mask.place, block = tape.record(body)] {
      if (**holds != 0) play(block);
    });
  }
  static Mask while_any(int limit, const auto& test, const auto& body) {
    Mask active = test();
    loop(0, limit, [&](const Index&) {
      if_any(active, [&] {
        body(active);
        active = test();
      });
    });
    return active;
  }
  static void for_held(const Real& value, const Index& begin, const Index& end, const auto& body) {
    loop(begin, end, [&](const Index& i) { body(i, value == real(i)); });
  }
  static void unless_repeated(std::size_t /*operand*/, const auto& body) { body(); }
  static void pause() {}

  template <class E>
  static Local<E> matrix(const Index& /*rows*/, const Index& /*columns*/) {
    return {};
  }
  template <class E>
  static Local<E> vector(const Index& /*size*/) {
    return {};
  }

  corewise::Array window(std::size_t operand, double* data, algorithm::Access access) const {
    const corewise::Array all = np::wrap(reinterpret_cast<test::Complex*>(data), {pitch, pitch});
    return (access.transposed
                ? all.T()
                : all)[{np::Slice{0, extent(operand, 0)}, np::Slice{0, extent(operand, 1)}}];
  }
  void load(std::size_t operand, const auto& local, algorithm::Access access = {}) const {
    emit([to = window(operand, local.data, access), from = arrays[operand]] {
      np::copyto(to, from);
    });
  }
  void store(std::size_t operand, const auto& local, algorithm::Access access = {}) const {
    emit([from = window(operand, local.data, access), to = arrays[operand]] {
      np::copyto(to, from);
    });
  }
  void fail(const Mask& mask) {
    emit([this, holds = mask.place] { failed = **holds != 0; });
  }
};

}  // namespace tracing

namespace test {
namespace {

void expect_traced(const np::Gufunc& routine, const std::vector<Array>& inputs) {
  std::vector<Array> wanted(routine.nout());
  routine.call(std::vector<np::Input>(inputs.begin(), inputs.end()), {}, wanted);
  tracing::Lanes lanes;
  for (Array input : inputs) {
    while (input.ndim() < 2) input = input[newaxis];
    lanes.arrays.push_back(input);
  }
  for (Array& result : wanted) {
    while (result.ndim() < 2) result = result[newaxis];
    lanes.arrays.push_back(np::zeros(result.shape(), np::complex128));
  }
  tracing::play(tracing::tape.record([&] {
    const auto run = [&]<class Routine>(Routine, const auto&... order) {
      if (inputs[0].dtype() == np::float64) Routine::template run<tracing::Real>(lanes, order...);
      if (inputs[0].dtype() != np::float64)
        Routine::template run<tracing::Complex>(lanes, order...);
    };
    tracing::algorithm::with_routine_of_order(
        routine.name(), [&](auto found) { run(found, tracing::Lanes::index(inputs[0].shape(1))); });
    tracing::algorithm::with_general_routine(routine.name(), run);
  }));
  EXPECT_FALSE(lanes.failed);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Array error =
        np::max(np::abs(lanes.arrays[inputs.size() + i] - wanted[i])) / np::max(np::abs(wanted[i]));
    EXPECT_LT(error.item<double>(), 1e-12) << routine.name();
  }
}

TEST(Vocabulary, EveryRoutineCanBeTraced) {
  for (const DType dtype : {np::float64, np::complex128}) {
    const Array a = random({6, 6}, dtype);
    const Array b = random({6, 2}, dtype, 2);
    const Array definite = positive_definite(1, 6, dtype)[0];
    expect_traced(np::matmul, {a, b});
    expect_traced(np::linalg::solve, {a, b});
    expect_traced(np::linalg::inv, {a});
    expect_traced(np::linalg::det, {a});
    expect_traced(np::linalg::slogdet, {a});
    expect_traced(np::linalg::cholesky, {definite});
    expect_traced(np::linalg::eigh, {definite});
    expect_traced(np::linalg::eigvalsh, {definite});
    const auto [lu, pivots] = np::linalg::lu_factor(a);
    const Array tall = a[{Slice{}, Slice{0, 3}}];
    expect_traced(np::linalg::lu_factor, {a});
    expect_traced(np::Gufunc("lu_solve"), {lu, pivots, b});
    expect_traced(np::Gufunc("solve_triangular"), {a, b});
    expect_traced(np::Gufunc("qr"), {tall});
    expect_traced(np::Gufunc("svd_reduced"), {tall});
    expect_traced(np::Gufunc("lstsq"), {tall, b, np::array(1e-9)});
  }
}

}  // namespace
}  // namespace test
