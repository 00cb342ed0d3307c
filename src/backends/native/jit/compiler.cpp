#include "backends/native/jit/compiler.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <corewise/backends.hpp>
#include <corewise/errors.hpp>
#include <csignal>
#include <cstddef>
#include <ctime>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "backends/common/kernel_cache.hpp"
#include "core/environment.hpp"
#include "core/setting.hpp"
#include "core/text.hpp"
#include "platform/system.hpp"

namespace corewise::detail::native {
namespace {

constexpr std::chrono::seconds compiler_patience{30};

struct CompilerSettings {
  Setting wanted{"COREWISE_COMPILER"};
  std::string offered;
};

CompilerSettings& compiler_settings() {
  static CompilerSettings& settings =
      *new CompilerSettings;  // The destructors of statics may compute.
  return settings;
}

std::optional<Compiler> compiler_at(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      access(path.c_str(), X_OK) != 0) {
    return std::nullopt;
  }
  const timespec modified = platform::modification_time(status);
  return Compiler{path,
                  text(path, ' ', status.st_size, ' ', modified.tv_sec, '.', modified.tv_nsec)};
}

std::optional<Compiler> compiler_named(std::string_view name) {
  if (name.find('/') != std::string_view::npos) return compiler_at(std::string(name));
  for (std::string_view rest = environment("PATH"); !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(rest.size(), folder.size() + 1));
    // Never from the working directory, which may be anyone's.
    if (!folder.starts_with('/')) continue;
    if (std::optional<Compiler> found = compiler_at(text(folder, '/', name))) return found;
  }
  return std::nullopt;
}

/// Returns an errno. The process leads a group, so that those it starts can be stopped with it.
int spawn(std::vector<std::string> words, const std::string& log, pid_t& process) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, 1, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&files, 1, 2);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawn(&process, arguments[0], &files, &attributes, arguments.data(),
                                platform::environment_variables());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

void remove_folder(const std::string& folder) {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

}  // namespace

std::atomic<int> Compiler::changes = 0;

Compiler Compiler::find() {
  const std::string wanted = compiler_settings().wanted.get();
  if (wanted == "none") throw BackendError("COREWISE_COMPILER is none");
  if (!wanted.empty()) {
    if (std::optional<Compiler> found = compiler_named(wanted)) return *found;
    throw BackendError(text("COREWISE_COMPILER names no program: ", wanted));
  }
  for (const char* name : {"cc", "gcc", "clang"}) {
    if (std::optional<Compiler> found = compiler_named(name)) return *found;
  }
  if (std::optional<Compiler> found = compiler_at(compiler_settings().offered)) return *found;
  throw BackendError("there is no C compiler on the path; install one, or corewise[compiler]");
}

Compilation::Compilation(const Compiler& compiler, const std::vector<std::string>& flags,
                         const std::string& source)
    : owner_(getpid()), deadline_(std::chrono::steady_clock::now() + compiler_patience) {
  const std::string_view temporary = environment("TMPDIR");
  folder_ = text(temporary.starts_with('/') ? temporary : "/tmp", "/corewise-XXXXXX");
  if (mkdtemp(folder_.data()) == nullptr) {
    throw BackendError("the compiler has no folder to work in: " +
                       std::generic_category().message(errno));
  }
  const std::string input = folder_ + "/kernel.c";
  std::vector<std::string> words{compiler.path};
  if (compiler.path.ends_with("/zig")) words.emplace_back("cc");
  words.insert(words.end(), {input, "-o", folder_ + "/kernel.so"});
  words.insert(words.end(), flags.begin(), flags.end());
  const bool written =
      write_and_close(::open(input.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), source);
  if (const int error = written ? spawn(std::move(words), folder_ + "/log", process_) : errno) {
    remove_folder(folder_);
    throw BackendError("the compiler failed to start: " + std::generic_category().message(error));
  }
}

Compilation::~Compilation() {
  if (!is_ours()) return;
  // While it is not waited for, its id can be no other process's.
  if (process_ != 0 && waitpid(process_, nullptr, WNOHANG) == 0) {
    kill(-process_, SIGTERM);  // On which a compiler removes its temporary files.
    usleep(2000);
    kill(-process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }
  remove_folder(folder_);
}

bool Compilation::is_ours() const { return owner_ == getpid(); }

std::optional<std::string> Compilation::poll() {
  // If the program has waited for its children itself, the status is lost and the output decides.
  int status = 0;
  if (waitpid(process_, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() < deadline_) return std::nullopt;
    throw BackendError(text("the compiler failed to finish in ", compiler_patience.count(), " s"));
  }
  process_ = 0;
  const auto content = [&](const char* name) {
    return read_and_close(::open((folder_ + name).c_str(), O_RDONLY | O_CLOEXEC));
  };
  std::string output = content("/kernel.so");
  if (status == 0 && !output.empty()) return output;
  const std::string log = content("/log");
  throw BackendError(text("the compiler failed", log.empty() ? "" : ": ",
                          log.substr(0, std::min<std::size_t>(log.find('\n'), 200))));
}

}  // namespace corewise::detail::native

namespace corewise {

void detail::offer_compiler(std::string path) {
  native::compiler_settings().offered = std::move(path);
}

void set_compiler(const std::string& compiler) {
  std::string chosen = compiler;
  if (!compiler.empty() && compiler != "none") {
    const auto found = detail::native::compiler_named(compiler);
    if (!found || compiler.find('\0') != std::string::npos) {
      detail::fail<ValueError>("set_compiler",
                               "wants the name or path of a program, or \"none\", got \"", compiler,
                               '"');
    }
    chosen = std::filesystem::absolute(found->path);
  }
  detail::native::compiler_settings().wanted.set(std::move(chosen));
  ++detail::native::Compiler::changes;
}

}  // namespace corewise
