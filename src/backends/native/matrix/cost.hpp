#pragma once

// The measures by which a matrix request is given to a kernel and to threads.

#include "dispatch/backend.hpp"

namespace corewise::detail::native {

/// The real numbers in all cores of one item.
double reals_in_item(const Request& request);

/// Nanoseconds for one item, to within a small factor.
double cost_of_matrices(const Request& request);

/// Whether each of its products is a job for packed panels, or with a vector for threads.
bool is_large_product(const Request& request);

/// Whether it is one matrix, broadcast, times a stack of vectors. Those make a single product.
bool is_matrix_times_vectors(const Request& request);

}  // namespace corewise::detail::native
