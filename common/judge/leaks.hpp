#pragma once

/// @file
/// Verdicts on what the exercise makes and never gives back.

#include <string>
#include <string_view>
#include <vector>

#include "judge/sample.hpp"

namespace overlap::judge {

/// Whether the call made one of these (1), destroyed one (-1) or did neither. `what` is as CUDA's
/// functions spell it, such as "Stream".
inline int made_by(const Call& call, const Trace& trace, const std::string& what) {
  const std::string& name = trace.names.at(call.name);
  if (name.find(what + "Create") != std::string::npos) return 1;
  return name.find(what + "Destroy") != std::string::npos ? -1 : 0;
}

/// How many more of each kind of thing a sample made than it gave back, such as "streams 2". Kinds
/// of which it kept none are left out.
std::vector<std::string> things_kept(const Sample& sample);

/// Within the NVTX range of that name, all the memory, pools, streams, events, green contexts and
/// graphs that were made were given back.
void expect_all_released(std::string_view range_name);

}  // namespace overlap::judge
