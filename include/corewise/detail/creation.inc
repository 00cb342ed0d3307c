// Namespace's members as free functions. Included inside each C++ namespace that makes arrays,
// with COREWISE_HOME as its back end. They are documented in creation.hpp.

inline Array empty(const Dims& shape, DType dtype = float64, Order order = Order::C) {
  return COREWISE_HOME.empty(shape, dtype, order);
}
inline Array zeros(const Dims& shape, DType dtype = float64, Order order = Order::C) {
  return COREWISE_HOME.zeros(shape, dtype, order);
}
inline Array ones(const Dims& shape, DType dtype = float64, Order order = Order::C) {
  return COREWISE_HOME.ones(shape, dtype, order);
}
inline Array full(const Dims& shape, Scalar value, std::optional<DType> dtype = {}) {
  return COREWISE_HOME.full(shape, value, dtype);
}
inline Array eye(std::int64_t n, DType dtype = float64) { return COREWISE_HOME.eye(n, dtype); }
inline Array eye(std::int64_t rows, std::int64_t columns, std::int64_t k = 0,
                 DType dtype = float64) {
  return COREWISE_HOME.eye(rows, columns, k, dtype);
}
inline Array identity(std::int64_t n, DType dtype = float64) { return COREWISE_HOME.eye(n, dtype); }
inline Array arange(Scalar stop) { return COREWISE_HOME.arange(stop); }
inline Array arange(Scalar start, Scalar stop, Scalar step = 1, std::optional<DType> dtype = {}) {
  return COREWISE_HOME.arange(start, stop, step, dtype);
}
inline Array linspace(const Input& start, const Input& stop, std::int64_t count = 50,
                      const LinspaceOptions& options = {}) {
  return COREWISE_HOME.linspace(start, stop, count, options);
}
inline Array logspace(const Input& start, const Input& stop, std::int64_t count = 50,
                      const LogspaceOptions& options = {}) {
  return COREWISE_HOME.logspace(start, stop, count, options);
}
inline Array geomspace(const Input& start, const Input& stop, std::int64_t count = 50,
                       const LinspaceOptions& options = {}) {
  return COREWISE_HOME.geomspace(start, stop, count, options);
}
inline Array tri(std::int64_t rows, std::optional<std::int64_t> columns = {}, std::int64_t k = 0,
                 DType dtype = float64) {
  return COREWISE_HOME.tri(rows, columns, k, dtype);
}
inline Array indices(const Dims& shape, DType dtype = int64) {
  return COREWISE_HOME.indices(shape, dtype);
}
inline std::vector<Array> tril_indices(std::int64_t rows, std::int64_t k = 0,
                                       std::optional<std::int64_t> columns = {}) {
  return COREWISE_HOME.tril_indices(rows, k, columns);
}
inline std::vector<Array> triu_indices(std::int64_t rows, std::int64_t k = 0,
                                       std::optional<std::int64_t> columns = {}) {
  return COREWISE_HOME.triu_indices(rows, k, columns);
}
inline std::vector<Array> diag_indices(std::int64_t n, std::int64_t ndim = 2) {
  return COREWISE_HOME.diag_indices(n, ndim);
}
inline Array bartlett(std::int64_t length) { return COREWISE_HOME.bartlett(length); }
inline Array blackman(std::int64_t length) { return COREWISE_HOME.blackman(length); }
inline Array hamming(std::int64_t length) { return COREWISE_HOME.hamming(length); }
inline Array hanning(std::int64_t length) { return COREWISE_HOME.hanning(length); }
inline Array kaiser(std::int64_t length, double beta) { return COREWISE_HOME.kaiser(length, beta); }
inline Array array(const detail::Nested& values, std::optional<DType> dtype = {}) {
  return COREWISE_HOME.array(values, dtype);
}
template <Element T>
Array array(const std::vector<T>& values) {
  return COREWISE_HOME.array(values);
}
template <class T>
Array wrap(T* data, const Dims& shape, const WrapOptions& options = {}) {
  return COREWISE_HOME.wrap(data, shape, options);
}
template <class Memory>
  requires detail::Contiguous<Memory> || detail::Mdspan<std::remove_cvref_t<Memory>>
Array wrap(Memory&& memory) {
  return COREWISE_HOME.wrap(std::forward<Memory>(memory));
}
template <detail::Contiguous Range>
  requires(!std::is_array_v<std::remove_reference_t<Range>>)
Array wrap(Range&& range, const Dims& shape) {
  return COREWISE_HOME.wrap(std::forward<Range>(range), shape);
}
inline Array load(const std::string& path) { return COREWISE_HOME.load(path); }

namespace fft {
using namespace corewise::fft;  // NOLINT(google-build-using-namespace)
inline Array fftfreq(std::int64_t n, double d = 1, DType dtype = float64) {
  return COREWISE_HOME.fftfreq(n, d, dtype);
}
inline Array rfftfreq(std::int64_t n, double d = 1, DType dtype = float64) {
  return COREWISE_HOME.rfftfreq(n, d, dtype);
}
}  // namespace fft

namespace random {
using corewise::random::Generator;
inline Generator default_rng(std::optional<std::uint64_t> seed = {}) {
  return corewise::random::default_rng(COREWISE_HOME.device(), seed);
}
}  // namespace random

#undef COREWISE_HOME
