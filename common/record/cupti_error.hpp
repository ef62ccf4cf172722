#pragma once

#include <cupti_result.h>

#include <stdexcept>
#include <string>

namespace overlap::record {

inline void require_cupti(CUptiResult result, const char* purpose) {
  if (result == CUPTI_SUCCESS) return;
  const char* text = "an unknown error";
  cuptiGetResultString(result, &text);
  throw std::runtime_error(std::string("CUPTI could not ") + purpose + " (" + text +
                           "). It needs a driver that suits the toolkit, and no other profiler");
}

}  // namespace overlap::record
