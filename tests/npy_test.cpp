// Files as NumPy writes them are in numpy/. These are as other tools write them, or broken.

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "support.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

std::string npy(const std::string& header,
                const std::string& data = std::string("\1\0\2\0\3\0\4\0\5\0\6\0", 12)) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size() % 256) +
         static_cast<char>(header.size() / 256) + header + data;
}

std::string header(const std::string& descr, const std::string& shape = "(2, 3)") {
  return "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
}

TEST(Load, HeadersInEverySpelling) {
  const TemporaryFolder folder;
  for (const std::string& content : {
           npy(header("'<i2'", "(2L, 3L)")),
           npy(header("'=i2'", "( 2,3, )")),
           npy(header("'|i2'")),
           npy(header("'i2'")),
           npy(header("'<h'")),
           npy(header("'int16'")),
           npy(R"({"shape":(2,3),"fortran_order":False,"descr":"<i2"})"),
           npy("{\n\t'descr' : '<i2' ,\r\n 'fortran_order': False, 'shape': (2, 3)}" +
               std::string(700, ' ')),
           npy(header("'<i2'")) + npy(header("'<i2'")),
       }) {
    EXPECT_IDENTICAL(np::load(folder.write("x.npy", content)),
                     np::array({{1, 2, 3}, {4, 5, 6}}, np::int16))
        << content;
  }
  const Array flags =
      np::load(folder.write("x.npy", npy(header("'|b1'", "(3,)"), std::string("\0\2\xff", 3))));
  EXPECT_EQ(np::sum(flags).item<int>(), 2);
}

TEST(Load, RefusesWithTheNameAndTheCause) {
  const TemporaryFolder folder;
  const std::vector<std::pair<std::string, std::string>> cases{
      {npy(header("'|O'")), "pickled Python objects"},
      {npy(header("[('x', '<f8')]")), "structured"},
      {npy(header("'<U3'")), "strings"},
      {npy(header("'<M8[D]'")), "dates"},
      {npy(header("'<f16'")), "unsupported one ('<f16')"},
      {npy(header("'<i4'")), "truncated: int32 of shape (2, 3) needs 24 bytes of data, got 12"},
      {npy(header("'<f8'", "(1000000, 1000000, 1000)")), "truncated"},
      {npy(header("'<f8'", "(4294967296, 4294967296)")), "does not fit in 64 bits"},
      {npy(header("'<i2'", "(-2, 3)")), "expected a size"},
      {npy(header("'<i2'", "(99999999999999999999,)")), "expected a size"},
      {npy("{'descr': '<i2', 'shape': (2, 3)}"), "needs descr, fortran_order and shape"},
      {npy("{'colour': 1}"), "unknown key 'colour'"},
      {npy("{'descr': '<i2"), "expected ' at column"},
      {std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12), "at most 65536 bytes"},
      {std::string("\x93NUMPY\4\0\0\0", 10), "got 4.0"},
      {"0.5,1.5\n", "starts with '0.5,1.'"},
      {"PK\3\4", ".npz"},
      {"", "empty"},
  };
  for (const auto& [content, cause] : cases) {
    const std::string path = folder.write("bad.npy", content);
    EXPECT_ERROR(ValueError, cause, np::load(path));
    EXPECT_ERROR(ValueError, "load: " + path + ": ", np::load(path));
  }
  EXPECT_ERROR(OSError, "absent.npy: cannot open: No such file",
               np::load(folder.path("absent.npy")));
  EXPECT_ERROR(OSError, "Is a directory", np::load(folder.path()));
  mkfifo(folder.path("pipe").c_str(), 0600);
  EXPECT_ERROR(ValueError, "regular file", np::load(folder.path("pipe")));
}

TEST(Load, EveryTruncationIsRefusedAndNoMutationCrashes) {
  const TemporaryFolder folder;
  const std::string whole = npy(header("'<i2'"));
  for (std::size_t length = 0; length < whole.size(); ++length) {
    EXPECT_ERROR(ValueError, "x.npy", np::load(folder.write("x.npy", whole.substr(0, length))));
  }
  std::mt19937 engine(3);
  for (int trial = 0; trial < 1000; ++trial) {
    std::string content = whole;
    content[engine() % content.size()] =
        trial % 2 == 0 ? whole[engine() % whole.size()] : static_cast<char>(engine());
    try {
      EXPECT_LT(np::load(folder.write("x.npy", content)).nbytes(), std::ssize(whole));
    } catch (const np::ValueError& error) {
      EXPECT_NE(std::string(error.what()).find("x.npy"), std::string::npos);
    }
  }
}

TEST(Save, KeepsLinksAndPermissionsAndCountsBytes) {
  const TemporaryFolder folder;
  np::save(folder.path("data"), np::arange(3));
  fs::permissions(folder.path("data.npy"), static_cast<fs::perms>(0640));
  fs::create_symlink("data.npy", folder.path("link.npy"));
  auto before = np::counters();
  np::save(folder.path("link.npy"), np::load(folder.path("link.npy")) + 1);
  EXPECT_EQ(np::counters()["bytes_read"] - before["bytes_read"], 128 + 24);
  EXPECT_EQ(np::counters()["bytes_written"] - before["bytes_written"], 128 + 24);
  EXPECT_IDENTICAL(np::load(folder.path("data.npy")), np::array({1, 2, 3}));
  EXPECT_EQ(fs::status(folder.path("data.npy")).permissions(), static_cast<fs::perms>(0640));
  EXPECT_ERROR(OSError, "x.npy: cannot create",
               np::save(folder.path("absent/x.npy"), np::arange(3)));
}

TEST(Save, AFullDiskOrAKillLeavesTheOldFile) {
  const TemporaryFolder folder;
  const std::string path = folder.path("x.npy");
  np::save(path, np::arange(3));
  const Array larger = np::arange(5000);
  for (const bool killed : {false, true}) {
    const pid_t child = fork();
    if (child == 0) {
      const rlimit limit{.rlim_cur = 4096, .rlim_max = 4096};
      setrlimit(RLIMIT_FSIZE, &limit);
      std::signal(SIGXFSZ, killed ? +[](int) { std::raise(SIGKILL); } : SIG_IGN);
      _exit(throws<np::OSError>("cannot write", [&] { np::save(path, larger); }) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, killed ? SIGKILL : 0);
    EXPECT_IDENTICAL(np::load(path), np::arange(3));
    if (!killed) {
      EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
    }
  }
}

}  // namespace
}  // namespace test
