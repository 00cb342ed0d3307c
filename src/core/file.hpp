#pragma once

#include <cstdint>
#include <string>

namespace corewise::detail {

/// An open file whose failures are exceptions that begin with "function: path".
class File {
 public:
  /// Changes when the file is written, and also when it is touched, renamed or removed.
  struct Stamp {
    std::int64_t size = 0;
    // In nanoseconds of the system's clock.
    std::int64_t modified = 0;
    std::int64_t changed = 0;

    friend bool operator==(const Stamp&, const Stamp&) = default;
  };

  File(const File&) = delete;
  File& operator=(const File&) = delete;

  const std::string& context() const { return context_; }
  Stamp stamp() const;
  /// Equal for all handles on one file, whatever their paths.
  std::string identity() const;
  /// Whether a file that was opened by this path has been removed since, or another put there.
  bool is_gone_from(const std::string& path) const;

  // All of the bytes, or they throw. A LongCall around them can be interrupted.
  void read_at(std::int64_t offset, void* to, std::int64_t bytes) const;
  /// For checks, which do not count among the bytes read.
  void inspect_at(std::int64_t offset, void* to, std::int64_t bytes) const;
  void write_at(std::int64_t offset, const void* from, std::int64_t bytes) const;

  /// What it gains reads as zeros, and takes no room until it is written.
  void resize(std::int64_t bytes) const;
  /// Waits until all that was written is on the medium.
  void sync() const;

 protected:
  File(const std::string& function, const std::string& path);
  ~File();

  /// Throws OSError for errno unless `succeeded`.
  void check(bool succeeded, const char* attempt) const;

  int descriptor_ = -1;

 private:
  friend class ReplacingFile;

  std::string context_;
};

/// One that exists already.
class InputFile : public File {
 public:
  InputFile(const std::string& function, const std::string& path, bool writable = false);

  std::int64_t position() const { return position_; }
  std::int64_t remaining() const { return size_ - position_; }
  void read(void* to, std::int64_t bytes);

 private:
  std::int64_t size_ = 0;
  std::int64_t position_ = 0;
};

/// It has no name, so it vanishes however the process ends.
class ScratchFile : public File {
 public:
  explicit ScratchFile(const std::string& folder);

  /// Gives the room of these bytes back, if the file system can.
  void discard(std::int64_t offset, std::int64_t bytes) const;
};

/// Written in the same folder, and put in place whole by `commit`. Without that it vanishes, and
/// whatever was at the path stays.
class ReplacingFile : public File {
 public:
  ReplacingFile(const std::string& function, const std::string& path);
  ReplacingFile(const ReplacingFile&) = delete;
  ReplacingFile& operator=(const ReplacingFile&) = delete;
  ~ReplacingFile();

  /// False where `become` is sure to fail, as for a file on another file system.
  bool may_become(const File& other) const;
  /// Becomes a name for all of `other`, in place of being written. False if that cannot be.
  bool become(const File& other);
  void commit();

 private:
  bool take_name(int descriptor);

  std::string target_;
  std::string temporary_;  ///< Empty while it has no name.
};

}  // namespace corewise::detail
