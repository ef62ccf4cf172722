#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace overlap {

/// zlib's CRC-32. Unlike std::hash it is the same everywhere, so it may be stored.
inline std::uint32_t crc32(std::string_view bytes) {
  static constexpr auto kRemainders = [] {
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit)
        table[byte] = (table[byte] >> 1) ^ (table[byte] % 2 * 0xEDB88320);
    }
    return table;
  }();
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) crc = kRemainders[(crc ^ byte) & 0xFF] ^ (crc >> 8);
  return ~crc;
}

}  // namespace overlap
