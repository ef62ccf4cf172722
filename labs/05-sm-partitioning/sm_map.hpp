// Which SMs a kernel's blocks ran on, for the harness to print and the checks to judge.
#pragma once

#include <labkit/block_record.hpp>
#include <string>
#include <vector>

// The number of blocks that each SM got, from the probe's records.
inline std::vector<int> blocks_by_sm(const std::vector<labkit::BlockRecord>& records, int sms) {
  constexpr unsigned kMostSms = 4096;  // Records that no block wrote hold a far larger number.
  std::vector<int> blocks(sms);
  for (const labkit::BlockRecord& record : records) {
    if (record.sm >= kMostSms) continue;
    if (record.sm >= blocks.size()) blocks.resize(record.sm + 1);
    ++blocks[record.sm];
  }
  return blocks;
}

struct MapRow {
  std::string kernel;
  std::vector<int> blocks;
};

inline bool holds(const MapRow& row, std::size_t sm) {
  return sm < row.blocks.size() && row.blocks[sm] > 0;
}

// A column for each SM and a row for each kernel, in bands that fit a terminal.
inline std::string draw_sm_map(const std::vector<MapRow>& rows) {
  constexpr std::size_t kBand = 48;
  const auto symbol = [](int blocks) { return blocks > 9 ? '+' : ".123456789"[blocks]; };
  std::string map = "blocks on each SM (. is none, + is over 9)\n";
  for (std::size_t first = 0; first < rows.front().blocks.size(); first += kBand) {
    map += "         from SM " + std::to_string(first) + "\n";
    for (const MapRow& row : rows) {
      map += row.kernel + std::string(9 - row.kernel.size(), ' ');
      for (std::size_t sm = first; sm < first + kBand && sm < row.blocks.size(); ++sm) {
        map += symbol(row.blocks[sm]);
      }
      map += '\n';
    }
  }
  return map;
}
