#pragma once

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

#include "trace/whole_file.hpp"

namespace overlap {

/// Calls `read` with the file's root, and puts the file's name on whatever it throws.
template <class Read>
auto read_yaml(const std::string& path, Read read) {
  const std::string text = read_file(path);
  try {
    return read(YAML::Load(text));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path + ": " + error.what());
  }
}

[[noreturn]] inline void reject(const YAML::Node& node, const std::string& why) {
  throw std::runtime_error("line " + std::to_string(node.Mark().line + 1) + ": " + why);
}

/// A misspelt key would otherwise change a grade without a word.
inline void allow_keys(const YAML::Node& map, std::initializer_list<std::string_view> keys) {
  if (!map.IsMap() && !map.IsNull()) reject(map, "expected `key: value` here");
  for (const auto& entry : map) {
    const std::string key = entry.first.Scalar();
    if (std::ranges::count(keys, key) == 0) reject(entry.first, "unknown key `" + key + "`");
  }
}

/// Unlike YAML::Node::as(fallback), this throws at a value of the wrong type.
template <class T>
T value_or(const YAML::Node& map, const char* key, T fallback) {
  return map[key] ? map[key].as<T>() : fallback;
}

inline YAML::Node required(const YAML::Node& map, const char* key) {
  if (!map[key]) reject(map, std::string("`") + key + "` is missing");
  return map[key];
}

}  // namespace overlap
