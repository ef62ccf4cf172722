#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace overlap {

using CsvRow = std::vector<std::string>;

/// Throws at a table that is too large to hold: an empty cell takes one byte in the file, but 32
/// here.
void require_few_cells(std::size_t cells);

/// Reads RFC 4180 with any line ending. Throws at a quotation that never closes. Empty rows, of
/// which a spreadsheet may save a million, are left out.
std::vector<CsvRow> parse_csv(std::string_view text, char delimiter);

/// A cell that a spreadsheet would take for a formula gains a leading apostrophe.
std::string csv_text(const std::vector<CsvRow>& rows, char delimiter = ',');

}  // namespace overlap
