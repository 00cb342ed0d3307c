#include <corewise/corewise.hpp>
#include <cstdlib>
#include <sstream>

namespace np = corewise::native;

namespace {

bool solves() {
  return np::all(np::linalg::solve(2 * np::eye(3), np::ones({3})) == 0.5).item<bool>();
}

/// A wheel's library has a C++ runtime of its own, which streams and exceptions must cross.
bool shares_the_runtime() {
  std::ostringstream text;
  try {
    text << np::arange(3);
    np::linalg::inv(np::zeros({2, 2}));
  } catch (const np::LinAlgError&) {
    return text.str() == "[0 1 2]";
  }
  return false;
}

/// Corewise works before main and after it.
const struct Bookends {
  bool worked = solves();
  ~Bookends() {
    if (!solves()) std::abort();
  }
} bookends;

}  // namespace

int main() { return bookends.worked && solves() && shares_the_runtime() ? 0 : 1; }
