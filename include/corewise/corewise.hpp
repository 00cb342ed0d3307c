#pragma once

// IWYU pragma: begin_exports
#include <corewise/array.hpp>
#include <corewise/backends.hpp>
#include <corewise/calculus.hpp>
#include <corewise/constants.hpp>
#include <corewise/contraction.hpp>
#include <corewise/creation.hpp>
#include <corewise/cuda.hpp>
#include <corewise/define.hpp>
#include <corewise/derivatives.hpp>
#include <corewise/disk.hpp>
#include <corewise/dtype_info.hpp>
#include <corewise/editing.hpp>
#include <corewise/elementwise.hpp>
#include <corewise/errors.hpp>
#include <corewise/fft.hpp>
#include <corewise/function.hpp>
#include <corewise/gufunc.hpp>
#include <corewise/histograms.hpp>
#include <corewise/linalg.hpp>
#include <corewise/manipulation.hpp>
#include <corewise/nans.hpp>
#include <corewise/norms.hpp>
#include <corewise/operators.hpp>
#include <corewise/optimize.hpp>
#include <corewise/polynomials.hpp>
#include <corewise/random.hpp>
#include <corewise/reduction.hpp>
#include <corewise/searching.hpp>
#include <corewise/sets.hpp>
#include <corewise/signal.hpp>
#include <corewise/sorting.hpp>
#include <corewise/special.hpp>
#include <corewise/statistics.hpp>
#include <corewise/vmap.hpp>
// IWYU pragma: end_exports
