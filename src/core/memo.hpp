#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/fork.hpp"

namespace corewise::detail {

/// What was made for each key lately, for any number of threads.
template <class Key, class Value>
class Memo {
 public:
  /// `make` and destructors run without the lock, since they may call the user's code.
  std::shared_ptr<const Value> get(const Key& key, const auto& make) {
    std::shared_ptr<const Value> made;
    std::vector<std::shared_ptr<const Value>> expired;
    std::unique_lock lock(brief_mutex());
    auto found = entries_.find(key);
    if (found == entries_.end()) {
      lock.unlock();
      made = make();
      lock.lock();
      std::erase_if(entries_, [&](const auto& entry) {
        const bool is_old = entry.second.used + capacity < made_;
        if (is_old) expired.push_back(entry.second.value);
        return is_old;
      });
      ++made_;
      found = entries_.try_emplace(key, Entry{made}).first;
    }
    found->second.used = made_;
    return found->second.value;
  }

  /// Where one key can have several values: the first that `serves`, as whatever is made must.
  std::shared_ptr<const Value> get(Key key, const auto& serves, const auto& make) {
    for (key.push_back(0);; ++key.back()) {
      if (std::shared_ptr<const Value> value = get(key, make); serves(*value)) return value;
    }
  }

  /// As that, but null if none has been made.
  std::shared_ptr<const Value> find(Key key, const auto& serves) {
    const std::scoped_lock lock(brief_mutex());
    for (key.push_back(0);; ++key.back()) {
      const auto found = entries_.find(key);
      if (found == entries_.end()) return nullptr;
      found->second.used = made_;
      if (serves(*found->second.value)) return found->second.value;
    }
  }

 private:
  /// An entry goes when so many others were made since its last use.
  static constexpr std::int64_t capacity = 256;

  struct Entry {
    std::shared_ptr<const Value> value;
    std::int64_t used = 0;
  };

  std::map<Key, Entry, std::less<>> entries_;
  std::int64_t made_ = 0;
};

}  // namespace corewise::detail
