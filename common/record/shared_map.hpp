#pragma once

#include <map>
#include <mutex>
#include <optional>

namespace overlap::record {

/// A map for several threads. It never calls out under its lock, as the driver has locks of its
/// own.
template <class Key, class Value>
class SharedMap {
 public:
  std::optional<Value> find(const Key& key) const {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    return found == entries_.end() ? std::nullopt : std::optional<Value>(found->second);
  }

  /// The key's value, from `make()` if it has none yet.
  template <class Make>
  Value find_or(const Key& key, Make make) {
    if (auto found = find(key)) return *found;
    const Value made = make();
    const std::lock_guard lock(mutex_);
    return entries_.try_emplace(key, made).first->second;
  }

  void set(const Key& key, const Value& value) {
    const std::lock_guard lock(mutex_);
    entries_[key] = value;
  }

  void erase(const Key& key) {
    const std::lock_guard lock(mutex_);
    entries_.erase(key);
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    entries_.clear();
  }

 private:
  mutable std::mutex mutex_;
  std::map<Key, Value> entries_;
};

}  // namespace overlap::record
