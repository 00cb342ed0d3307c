#include "backends/blas/blas.hpp"

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string_view>
#include <tuple>

#include "backends/blas/vendor_solver.hpp"
#include "backends/native/matrix/cost.hpp"
#include "backends/native/matrix/dense_routines.hpp"
#include "backends/native/native.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::blas {
namespace {

struct Vendor {
  Library library = Library::find();
  Threads& threads = *new Threads(library);
  std::tuple<VendorSolver<float>, VendorSolver<double>, VendorSolver<std::complex<float>>,
             VendorSolver<std::complex<double>>>
      solvers{{library, threads}, {library, threads}, {library, threads}, {library, threads}};
};

/// Whether 32 bits hold every extent and leading dimension, and LAPACK's counts of working memory.
bool fits_narrow_integers(const Request& request) {
  constexpr double most = std::numeric_limits<std::int32_t>::max();
  double longest = 0;
  for (const Layout& layout : request.geometry.layouts) {
    for (std::size_t axis = 0; axis < layout.core_shape.size(); ++axis) {
      const Size step = std::abs(layout.core_strides[axis]) / itemsize(layout.dtype);
      if (static_cast<double>(step) > most) return false;
      longest = std::max(longest, static_cast<double>(layout.core_shape[axis]));
    }
  }
  const auto order = static_cast<double>(std::ranges::min(request.geometry.layouts[0].core_shape));
  switch (id_of(request)) {
    case PrimitiveId::svd:
    case PrimitiveId::lstsq: return (8 * order * order) + ((order + 128) * longest) < most;
    case PrimitiveId::eigh: return (2 * order * order) + (256 * order) < most;
    case PrimitiveId::qr: return 128 * longest < most;
    default: return longest + 128 < most;
  }
}

/// Up to these orders our own kernels were as fast as OpenBLAS, or faster.
bool is_worth_a_call(const Request& request) {
  if (family_of(request) == Family::product) return native::is_large_product(request);
  const Size order = std::ranges::min(request.geometry.layouts[0].core_shape);
  switch (id_of(request)) {
    case PrimitiveId::qr: return order > 192;
    case PrimitiveId::triangular_root:
    case PrimitiveId::triangular_sylvester: return false;
    case PrimitiveId::schur:
    case PrimitiveId::eig: return order > (is_complex(request.dtypes[0]) ? 48 : 160);
    case PrimitiveId::eigvalsh:
    case PrimitiveId::cholesky: return order > 96;
    default: return order > 48;
  }
}

Answer prepare(const Vendor& vendor, const Request& request) {
  if (request.geometry.layouts[0].core_shape.size() != 2) return {};
  native::Loop loop;
  native::with_solver_type(request.dtypes[0], [&]<class T>() {
    loop = native::dense_loop<T>(request, std::get<VendorSolver<T>>(vendor.solvers));
  });
  if (!loop.body) return {};
  if (!is_worth_a_call(request)) return Declined{"our own kernels are as fast at this shape"};
  if (!vendor.library.has_wide_integers() && !fits_narrow_integers(request)) {
    return Declined{"the sizes are past the 32-bit integers of this library"};
  }
  return native::accept(request, loop, vendor.library.path());
}

}  // namespace

Backend open() {
  Backend backend = native::open();
  const Vendor& vendor = *new Vendor;  // Plans may outlive any static.
  const auto after_lanes = std::ranges::find(backend.providers, "lanes", &Provider::name) + 1;
  backend.providers.insert(after_lanes, {"library", [&vendor](const Request& request) {
                                           return prepare(vendor, request);
                                         }});

  void* configuration = vendor.library.function("openblas_get_config");
  backend.details = text(
      vendor.library.path(), ", ", vendor.library.has_wide_integers() ? 64 : 32, "-bit integers",
      configuration != nullptr ? text(", ", reinterpret_cast<const char* (*)()>(configuration)())
                               : "");
  // The reference LAPACK that many systems have is much slower than native.
  backend.automatic = vendor.threads.is_controlled() || vendor.library.is_accelerate() ||
                      vendor.library.was_named();
  return backend;
}

}  // namespace corewise::detail::blas
