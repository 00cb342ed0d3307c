#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace corewise::detail::function {

/// What was made for each key lately, for any number of threads.
template <class Key, class Value>
class Memo {
 public:
  /// `make` runs without the lock, since it calls the user's code, which may need locks of its own.
  std::shared_ptr<const Value> get(const Key& key, const auto& make) {
    std::unique_lock lock(mutex_);
    auto found = entries_.find(key);
    if (found == entries_.end()) {
      lock.unlock();
      std::shared_ptr<const Value> made = make();
      lock.lock();
      std::erase_if(entries_,
                    [&](const auto& entry) { return entry.second.used + capacity < made_; });
      ++made_;
      found = entries_.try_emplace(key, Entry{std::move(made)}).first;
    }
    found->second.used = made_;
    return found->second.value;
  }

 private:
  /// An entry goes when so many others were made since its last use.
  static constexpr std::int64_t capacity = 256;

  struct Entry {
    std::shared_ptr<const Value> value;
    std::int64_t used = 0;
  };

  std::mutex mutex_;
  std::map<Key, Entry, std::less<>> entries_;
  std::int64_t made_ = 0;
};

}  // namespace corewise::detail::function
