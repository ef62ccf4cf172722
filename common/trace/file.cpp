#include "trace/file.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "trace/crc32.hpp"
#include "trace/encoding.hpp"
#include "trace/journal.hpp"
#include "trace/validate.hpp"
#include "trace/version1.hpp"
#include "trace/whole_file.hpp"

namespace overlap {
namespace {

constexpr std::size_t kHeaderBytes = format::kMagic.size() + 1;
constexpr std::size_t kChecksumBytes = 4;

std::string checksum(std::string_view bytes) {
  const std::uint32_t crc = crc32(bytes);
  std::string little_endian;
  for (std::size_t i = 0; i < kChecksumBytes; ++i) {
    little_endian += static_cast<char>(crc >> (8 * i));
  }
  return little_endian;
}

template <class Part>
void encode_part(std::string& out, const Part& part) {
  if constexpr (format::kIsList<Part>) {
    for (Index i = 0; i < part.size(); ++i) format::encode_record(out, i, part[i]);
  } else {
    format::encode_record(out, 0, part);
  }
}

Trace decode_records(std::string_view records) {
  Trace trace;
  format::ByteReader in(records);
  while (!in.at_end()) {
    const int tag = in.byte();
    if (tag == 0) break;
    const auto index = format::scalar_from<Index>(in.integer());
    const auto decode_tagged = [&](auto... part) {
      return ((part.tag == tag &&
               (decode(in, format::fresh_record(trace.*part.member, index)), true)) ||
              ...);
    };
    if (!std::apply(decode_tagged, format::kFields<Trace>)) in.sized();
  }
  return trace;
}

Trace decode_trace(const std::string& path, std::string_view bytes, bool has_checksum) {
  if (bytes.size() < kHeaderBytes || !bytes.starts_with(format::kMagic)) {
    throw std::runtime_error(path + " is not a trace");
  }
  const int version = static_cast<unsigned char>(bytes[format::kMagic.size()]);
  if (version > format::kVersion) {
    throw std::runtime_error(path + " is a trace of format " + std::to_string(version) +
                             ", newer than this overlap reads: update overlap");
  }
  try {
    std::string_view body = bytes;
    if (has_checksum) {
      body.remove_suffix(kChecksumBytes);
      if (body.size() < kHeaderBytes || !bytes.ends_with(checksum(body))) {
        throw std::runtime_error("it was cut short or changed");
      }
    }
    body.remove_prefix(kHeaderBytes);
    Trace trace = version == 1 ? format::decode_version1(body) : decode_records(body);
    validate(trace);
    return trace;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("the trace " + path + " is damaged: " + error.what());
  }
}

}  // namespace

void save_trace(const Trace& trace, const std::string& path) {
  const char version = trace.devices.size() > 1 ? format::kVersion : format::kVersionForOneDevice;
  std::string bytes = std::string(format::kMagic) + version;
  std::apply([&](auto... part) { (encode_part(bytes, trace.*part.member), ...); },
             format::kFields<Trace>);
  bytes += checksum(bytes);
  write_file(path, bytes);
}

Trace load_trace(const std::string& path) { return decode_trace(path, read_file(path), true); }

Trace read_journal(const std::string& path) {
  const std::string bytes = read_file(path);
  if (bytes.empty()) {
    throw UnwrittenJournal("the program's trace could not be written to " + path +
                           ". Free some room on that disk, and try again.");
  }
  Trace trace = decode_trace(path, bytes, false);
  if (has_unrecorded_process(path)) {
    trace.faults.push_back({.kind = FaultKind::unjudged,
                            .message = "The program used CUDA in a process that was not recorded. "
                                       "Only its first process is."});
  }
  // CUPTI delivers operations as they end. Nothing in a real trace refers to one by its index.
  if (!trace.knows.accesses) {
    std::ranges::stable_sort(trace.operations, {}, [](const Operation& operation) {
      return std::pair(operation.call, operation.start);
    });
  }
  return trace;
}

void cut_journal(const std::string& path, std::size_t most_bytes) {
  std::filesystem::resize_file(path, most_bytes);
  const std::string bytes = read_file(path);
  format::ByteReader in(bytes);
  std::string_view last_whole = in.take(kHeaderBytes);
  try {
    while (in.byte() != 0) {
      in.integer();
      last_whole = in.sized();
    }
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the cut is in this record.
  }
  std::filesystem::resize_file(path, last_whole.data() + last_whole.size() - bytes.data());
}

bool is_trace_file(const std::string& path) {
  std::string start(format::kMagic.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  return start == format::kMagic;
}

}  // namespace overlap
