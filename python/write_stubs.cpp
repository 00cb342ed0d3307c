// Writes the stub of corewise._ufuncs, given its path.

#include <corewise/gufunc.hpp>
#include <fstream>
#include <string>

int main(int count, char** arguments) {
  if (count != 2) return 2;
  std::ofstream stub(arguments[1]);
  stub << "from corewise._ufunc import ufunc\n\n_named: dict[str, ufunc]\n";
  for (const auto& [name, gufunc] : corewise::builtin_gufuncs()) {
    if (name.find('.') != std::string::npos) continue;
    stub << name << ": ufunc\n\"\"\"" << gufunc.summary() << "\"\"\"\n";
  }
  return stub.flush() ? 0 : 1;
}
