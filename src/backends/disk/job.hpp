#pragma once

#include <string_view>
#include <type_traits>

#include "core/long_call.hpp"

namespace corewise::detail::disk {

/// While one lives, this thread has the whole memory limit for its tiles, and other threads' jobs
/// wait. It also reports progress under `name`. A job started inside another just continues that.
class DiskJob {
 public:
  explicit DiskJob(std::string_view name);
  DiskJob(const DiskJob&) = delete;
  DiskJob& operator=(const DiskJob&) = delete;
  ~DiskJob();

 private:
  LongCall long_call_;
  bool is_outermost_;
};

/// A stretch of the running job, for reports of progress. Parts nest, and `share` is a fraction of
/// the enclosing one.
class JobPart {
 public:
  explicit JobPart(double share);
  JobPart(const JobPart&) = delete;
  JobPart& operator=(const JobPart&) = delete;
  ~JobPart();

  /// Reports it as done, and throws if the call has been interrupted.
  void finish() const;

 private:
  double end_;
  double width_;
  JobPart* outer_;
};

/// Runs `work` as a part of that share.
auto in_part(double share, const auto& work) {
  const JobPart part(share);
  if constexpr (std::is_void_v<decltype(work())>) {
    work();
    part.finish();
  } else {
    auto result = work();
    part.finish();
    return result;
  }
}

}  // namespace corewise::detail::disk
