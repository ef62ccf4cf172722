#pragma once

#include <string_view>

namespace overlap::record {

/// The name of an entry point, taken apart: "cuMemcpyHtoDAsync_v2_ptsz", say.
struct ApiName {
  std::string_view entry;   ///< "cuMemcpyHtoDAsync_v2", which decides the parameters.
  std::string_view plain;   ///< "cuMemcpyHtoDAsync", as the program spells it.
  bool per_thread = false;  ///< Stream 0 is the thread's own, not the legacy stream.

  explicit ApiName(std::string_view full) : entry(full) {
    for (const std::string_view mark : {"_ptsz", "_ptds"}) {
      const std::size_t at = full.find(mark);
      if (at == std::string_view::npos) continue;
      per_thread = true;
      entry = full.substr(0, at);
    }
    if (full.starts_with("__")) full.remove_prefix(2);
    plain = full.substr(0, full.find('_'));
  }
};

}  // namespace overlap::record
