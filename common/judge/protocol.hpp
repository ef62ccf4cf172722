#pragma once

// How the tool asks a lab's checks for one verdict:
//
//   NN-name-checks PART.CRITERION THRESHOLD SEED SCALE RUN_FOLDER...
//
// Each folder holds one process's outputs and its trace. The answer is one line with an Answer's
// number, one line of detail, and then any illustration.

namespace overlap::judge {

enum class Answer { pass, fail, cannot_show, too_noisy };

inline constexpr const char* kTraceFile = "run.trace";

}  // namespace overlap::judge
