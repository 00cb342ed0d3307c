// Prints the name of each back end that can run here, and on standard error why the others cannot.

#include <corewise/backends.hpp>
#include <iostream>

int main() {
  for (const auto& [name, info] : corewise::backends()) {
    if (info.available) {
      std::cout << name << '\n';
    } else {
      std::cerr << name << " is unavailable: " << info.reason << '\n';
    }
  }
}
