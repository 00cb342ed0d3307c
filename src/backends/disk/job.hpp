#pragma once

#include <string_view>
#include <type_traits>

#include "core/long_call.hpp"

namespace corewise::detail::disk {

/// Work on tiles, for as long as it lives. The budget is the process's, so threads take turns. A
/// job inside another is only a part of that.
class Job {
 public:
  explicit Job(std::string_view name);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

 private:
  LongCall long_call_;
  bool is_outermost_;
};

/// The next `share` of the part of the job that is under way, for reports of progress.
class Part {
 public:
  explicit Part(double share);
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  ~Part();

  /// Reports it as done. This is where work is interrupted.
  void finish() const;

 private:
  double end_;
  double width_;
  Part* outer_;
};

/// Runs `work` as such a part.
auto in_part(double share, const auto& work) {
  const Part part(share);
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
