#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>

#include "backends/disk/storage/block.hpp"
#include "backends/disk/storage/file_checks.hpp"
#include "backends/disk/storage/scratch.hpp"
#include "core/fork.hpp"

namespace corewise::detail::disk {

/// Bytes in a file. Small ones start in the cache instead, and move to a scratch file when it has
/// no room for them, so there is always just one current copy.
class FileBlock final : public DiskBlock, public std::enable_shared_from_this<FileBlock> {
 public:
  struct Home {
    Region region;
    std::int64_t swapped_word = 0;  ///< Its size, if the file has the other byte order.
    bool is_scratch = false;
    std::shared_ptr<const OpenedFile> opened = {};
    /// Set if the file is only borrowed: it must stay as it is, and is copied before a change.
    std::shared_ptr<BorrowedFile> borrowed = {};
    /// After any later fork, another process can write to the file too.
    std::int64_t forks = fork_count();
  };

  /// Uninitialised.
  explicit FileBlock(std::int64_t bytes);
  FileBlock(std::int64_t bytes, Home home);
  FileBlock(const FileBlock&) = delete;
  FileBlock& operator=(const FileBlock&) = delete;
  ~FileBlock() override;

  Buffer pin() override;
  void prepare_to_change() override;
  void move(const BlockMove& move) override;
  std::optional<Backing> backing() const override;

  std::int64_t bytes() const { return bytes_; }
  /// It has no file while it is in the cache.
  Home home() const;
  /// From now on its scratch file is borrowed, so that it can become the user's. False if another
  /// process shares that file.
  bool lend(std::shared_ptr<BorrowedFile> as);

 private:
  friend class Cache;

  /// Gives copies of their own to all that borrow this file.
  static void recall(const File& file);

  const std::int64_t bytes_;
  // These are guarded by the cache's lock.
  Buffer cached_;
  std::list<FileBlock*>::iterator place_;
  Home home_;
};

/// An array over a whole block.
Array array_over(std::shared_ptr<DiskBlock> block, DType dtype, const Dims& shape,
                 bool column_major, bool writeable);

}  // namespace corewise::detail::disk
