// Namespace's members as free functions. Included inside each C++ namespace that makes arrays,
// after its `home::get()`. They are documented in creation.hpp.

inline Array empty(const Dims& shape, DType dtype = float64, Order order = Order::C) {
  return home::get().empty(shape, dtype, order);
}
inline Array zeros(const Dims& shape, DType dtype = float64, Order order = Order::C) {
  return home::get().zeros(shape, dtype, order);
}
inline Array ones(const Dims& shape, DType dtype = float64, Order order = Order::C) {
  return home::get().ones(shape, dtype, order);
}
inline Array full(const Dims& shape, Scalar value, std::optional<DType> dtype = {}) {
  return home::get().full(shape, value, dtype);
}
inline Array eye(std::int64_t n, DType dtype = float64) { return home::get().eye(n, dtype); }
inline Array eye(std::int64_t rows, std::int64_t columns, std::int64_t k = 0,
                 DType dtype = float64) {
  return home::get().eye(rows, columns, k, dtype);
}
inline Array identity(std::int64_t n, DType dtype = float64) { return home::get().eye(n, dtype); }
inline Array arange(Scalar stop) { return home::get().arange(stop); }
inline Array arange(Scalar start, Scalar stop, Scalar step = 1, std::optional<DType> dtype = {}) {
  return home::get().arange(start, stop, step, dtype);
}
inline Array linspace(Scalar start, Scalar stop, std::int64_t count = 50,
                      const LinspaceOptions& options = {}) {
  return home::get().linspace(start, stop, count, options);
}
inline Array array(const detail::Nested& values, std::optional<DType> dtype = {}) {
  return home::get().array(values, dtype);
}
template <Element T>
Array array(const std::vector<T>& values) {
  return home::get().array(values);
}
template <class T>
Array wrap(T* data, const Dims& shape, const WrapOptions& options = {}) {
  return home::get().wrap(data, shape, options);
}
inline Array load(const std::string& path) { return home::get().load(path); }

namespace random {
using corewise::random::Generator;
inline Generator default_rng(std::optional<std::uint64_t> seed = {}) {
  return corewise::random::default_rng(home::get().device(), seed);
}
}  // namespace random
