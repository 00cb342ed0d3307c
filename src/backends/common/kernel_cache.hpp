#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace corewise::detail {

/// Compiled kernels on disk, in a folder that only this user can write. An entry holds its whole
/// key and a checksum, and is put in place by renaming. Nothing here throws: a cache that cannot be
/// used only misses.
class KernelCache {
 public:
  KernelCache();
  KernelCache(const KernelCache&) = delete;
  KernelCache& operator=(const KernelCache&) = delete;
  ~KernelCache();

  /// `key` is everything that the binary depends on.
  std::optional<std::string> find(std::string_view key);
  /// Then drops the entries used longest ago, down to the limit.
  void store(std::string_view key, std::string_view binary);

  /// Tells other processes that this one is compiling for the key, until the result goes or the
  /// process ends. Null if another is.
  std::shared_ptr<void> claim(std::string_view key) const;

  /// The last thing that went wrong, for `explain`. Empty if nothing did.
  const std::string& trouble() const { return trouble_; }

 private:
  void note_errno(std::string_view attempt);
  void trim() const;

  std::string path_;
  int folder_ = -1;
  std::string trouble_;
};

/// All that is left of an open file, which it closes. Empty if it cannot be read.
std::string read_and_close(int descriptor);
/// Closes the file. False, with errno set, unless all was written.
bool write_and_close(int descriptor, std::string_view bytes);

}  // namespace corewise::detail
