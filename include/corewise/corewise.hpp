#pragma once

// IWYU pragma: begin_exports
#include <corewise/array.hpp>
#include <corewise/backends.hpp>
#include <corewise/creation.hpp>
#include <corewise/define.hpp>
#include <corewise/elementwise.hpp>
#include <corewise/errors.hpp>
#include <corewise/gufunc.hpp>
#include <corewise/linalg.hpp>
#include <corewise/manipulation.hpp>
#include <corewise/operators.hpp>
#include <corewise/reduction.hpp>
#include <corewise/sorting.hpp>
// IWYU pragma: end_exports
