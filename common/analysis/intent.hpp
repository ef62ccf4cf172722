#pragma once

#include <vector>

#include "analysis/what_if.hpp"

namespace overlap::analysis {

/// Why a correct program might make a call that keeps work apart.
enum class Intent : std::uint8_t {
  none,
  repeat,       ///< It stands between two runs of the same work.
  measurement,  ///< The program reads a clock, or starts or ends an NVTX range, after it.
  preparation,  ///< It is set-up, a warm-up or the end of one.
  new_part,     ///< Other code follows, with memory or streams of its own.
  finish,       ///< Its thread issues nothing more.
};

/// The evident purpose of each step, judged from the work on both sides of it.
std::vector<Intent> find_intents(const Evidence& evidence);

}  // namespace overlap::analysis
