#include "report/csv.hpp"

#include <algorithm>
#include <stdexcept>

namespace overlap {
namespace {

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

}  // namespace

std::vector<CsvRow> parse_csv(std::string_view text, char delimiter) {
  std::vector<CsvRow> rows;
  bool row_is_open = false;
  bool quoting = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!row_is_open) rows.emplace_back(1);
    row_is_open = true;
    std::string& cell = rows.back().back();
    const std::string_view two = text.substr(i, 2);
    if (quoting && two == "\"\"") {
      cell += text[i++];
    } else if (text[i] == '"' && (quoting || cell.empty())) {
      quoting = !quoting;
    } else if (!quoting && text[i] == delimiter) {
      rows.back().emplace_back();
    } else if (!quoting && (text[i] == '\n' || text[i] == '\r')) {
      i += two == "\r\n" ? 1 : 0;
      row_is_open = false;
    } else {
      cell += text[i];
    }
  }
  if (quoting) {
    throw std::runtime_error("a quotation mark in row " + std::to_string(rows.size()) +
                             " is never closed");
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
