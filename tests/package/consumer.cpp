#include <corewise/corewise.hpp>
#include <cstdlib>

namespace np = corewise::native;

namespace {

bool solves() {
  return np::all(np::linalg::solve(2 * np::eye(3), np::ones({3})) == 0.5).item<bool>();
}

/// Corewise works before main and after it.
const struct Bookends {
  bool worked = solves();
  ~Bookends() {
    if (!solves()) std::abort();
  }
} bookends;

}  // namespace

int main() { return bookends.worked && solves() ? 0 : 1; }
