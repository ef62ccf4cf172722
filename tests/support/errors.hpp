#pragma once

#include <gtest/gtest.h>

#include <stdexcept>
#include <string>

namespace overlap {

inline testing::AssertionResult contains(const std::string& text, const std::string& words) {
  if (text.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << words << "\" in:\n" << text;
}

template <class Action>
testing::AssertionResult throws_with(const std::string& words, Action action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return contains(error.what(), words);
  }
  return testing::AssertionFailure() << "it did not throw";
}

}  // namespace overlap
