#pragma once

#include <cstdint>
#include <string>

namespace corewise::detail {

/// An open file whose failures are exceptions that begin with "function: path".
class File {
 public:
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  const std::string& context() const { return context_; }

 protected:
  File(const std::string& function, const std::string& path);
  ~File();

  /// Throws OSError for errno unless `succeeded`.
  void check(bool succeeded, const char* attempt) const;

  int descriptor_ = -1;

 private:
  std::string context_;
};

class InputFile : public File {
 public:
  InputFile(const std::string& function, const std::string& path);

  std::int64_t remaining() const { return remaining_; }
  /// All of them, or it throws.
  void read(void* to, std::int64_t bytes);

 private:
  std::int64_t remaining_ = 0;
};

/// Written under another name in the same folder, and put in place whole by `commit`.
/// Without that it vanishes, and whatever was at the path stays.
class ReplacingFile : public File {
 public:
  ReplacingFile(const std::string& function, const std::string& path);
  ReplacingFile(const ReplacingFile&) = delete;
  ReplacingFile& operator=(const ReplacingFile&) = delete;
  ~ReplacingFile();

  void write(const void* from, std::int64_t bytes);
  void commit();

 private:
  std::string target_;
  std::string temporary_;
};

}  // namespace corewise::detail
