#include <corewise/corewise.hpp>
#include <exception>
#include <iostream>
#include <vector>

int main() try {
  const corewise::Array x =
      corewise::backend("compensated").array({{1e20, 1.0, -1e20}, {1.0, 2.0, 3.0}});
  const corewise::Array ones = corewise::native::ones({3});
  const corewise::Array sums = corewise::vecdot(x, ones);  // The latest back end wins a mix.
  std::cout << corewise::explain(corewise::vecdot, x, ones) << sums << '\n';
  return sums.to_vector<double>() == std::vector{1.0, 6.0} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
