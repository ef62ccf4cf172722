#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

#include "trace/trace.hpp"

namespace overlap {

/// Writes a whole trace, with a checksum.
void save_trace(const Trace& trace, const std::string& path);

/// Reads a saved trace. Throws std::runtime_error, naming the cause, if it is damaged or newer.
Trace load_trace(const std::string& path);

/// The producer could not write its journal. That is the machine's fault, and never the program's.
struct UnwrittenJournal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads what a producer's Journal had written when its program ended, however it ended. Throws
/// UnwrittenJournal, or std::runtime_error if it is damaged.
Trace read_journal(const std::string& path);

/// Drops the records that end past `most_bytes`, which leaves what an earlier kill would have left.
void cut_journal(const std::string& path, std::size_t most_bytes);

/// Whether the file starts as a trace does, of any version.
bool is_trace_file(const std::string& path);

}  // namespace overlap
