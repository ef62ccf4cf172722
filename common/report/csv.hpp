#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace overlap {

using CsvRow = std::vector<std::string>;

/// Reads RFC 4180 with any line ending. Throws at a quotation that never closes.
std::vector<CsvRow> parse_csv(std::string_view text, char delimiter);

/// A cell that a spreadsheet would take for a formula gains a leading apostrophe.
std::string csv_text(const std::vector<CsvRow>& rows, char delimiter = ',');

}  // namespace overlap
