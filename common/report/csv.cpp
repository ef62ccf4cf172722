#include "report/csv.hpp"

#include <algorithm>
#include <stdexcept>

namespace overlap {
namespace {

constexpr std::size_t kMostCells = 5'000'000;

bool looks_like_formula(const std::string& cell) {
  if (cell.empty() || std::string_view("=+-@\t\r").find(cell.front()) == std::string_view::npos) {
    return false;
  }
  // A negative number, or the lone dash that Moodle writes for "none".
  return cell.front() != '-' || cell.find_first_not_of("0123456789.,", 1) != std::string::npos;
}

std::string quoted_cell(const std::string& text) {
  std::string cell = looks_like_formula(text) ? "'" + text : text;
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

/// Removes the first row from the text.
CsvRow take_row(std::string_view& text, char delimiter, std::size_t number) {
  CsvRow row(1);
  bool quoting = false;
  while (!text.empty()) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (quoting && letter == '"' && text.starts_with('"')) {
      row.back() += letter;
      text.remove_prefix(1);
    } else if (letter == '"' && (quoting || row.back().empty())) {
      quoting = !quoting;
    } else if (!quoting && letter == delimiter) {
      require_few_cells(row.size());
      row.emplace_back();
    } else if (!quoting && (letter == '\n' || letter == '\r')) {
      if (letter == '\r' && text.starts_with('\n')) text.remove_prefix(1);
      return row;
    } else {
      row.back() += letter;
    }
  }
  if (!quoting) return row;
  throw std::runtime_error("a quotation mark in row " + std::to_string(number) +
                           " is never closed");
}

}  // namespace

void require_few_cells(std::size_t cells) {
  if (cells > kMostCells)
    throw std::runtime_error("it has more than 5 million cells, which is the limit");
}

std::vector<CsvRow> parse_csv(std::string_view text, char delimiter) {
  std::vector<CsvRow> rows;
  std::size_t cells = 0;
  for (std::size_t number = 1; !text.empty(); ++number) {
    CsvRow row = take_row(text, delimiter, number);
    if (std::ranges::all_of(row, [](const std::string& cell) { return cell.empty(); })) continue;
    require_few_cells(cells += row.size());
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string csv_text(const std::vector<CsvRow>& rows, char delimiter) {
  std::string text;
  for (const CsvRow& row : rows) {
    for (const std::string& cell : row) {
      if (&cell != row.data()) text += delimiter;
      text += quoted_cell(cell);
    }
    text += '\n';
  }
  return text;
}

}  // namespace overlap
