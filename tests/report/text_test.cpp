#include "report/text.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "report/json.hpp"
#include "report/style.hpp"
#include "report/text_row.hpp"
#include "report/verdict.hpp"

namespace overlap {
namespace {

TEST(LabText, ListsACriterionThatSaysNothing) {
  const PartResult part{.criteria = {{.name = "values", .verdict = Verdict::pass}}};
  EXPECT_NE(lab_text({.parts = {part}}, {}, false).find("\n  pass  values"), std::string::npos);
}

TEST(LabText, RefersToExplainWhereItKeepsWarningsBackFromASlowAnswer) {
  const auto refers = [](bool shows_warnings, Verdict speed) {
    const PartResult part{.criteria = {{.name = "speed", .verdict = speed, .points = 10}}};
    const LabResult result{.shows_warnings = shows_warnings, .parts = {part}};
    return lab_text(result, {}, false).find("`explain`") != std::string::npos;
  };
  EXPECT_TRUE(refers(false, Verdict::fail));
  EXPECT_FALSE(refers(false, Verdict::pass));
  EXPECT_FALSE(refers(true, Verdict::fail));
}

TEST(Printable, ShowsWhatWouldActOnATerminal) {
  EXPECT_EQ(printable("a\x1b[2Jb\rc\r\nd"), "a\\x1b[2Jb\\x0dc\nd");
  EXPECT_EQ(printable("\xc2\x9b \xe2\x80\xae"), "\\u009b \\u202e");  // NOLINT
  EXPECT_EQ(printable("\xff\xc0\x80\xe2\x82"), "\\xff\\xc0\\x80\\xe2\\x82");
  EXPECT_EQ(printable("größe 核"), "größe 核");
  EXPECT_EQ(printable_line("a\nb"), "a\\x0ab");
}

TEST(Printable, GivesValidTextForAnyBytes) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(random() % 12, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    const std::string safe = shorten(printable_line(bytes), random() % 20);
    ASSERT_NO_THROW(static_cast<void>(Json(safe).dump()));
    for (const unsigned char byte : safe) ASSERT_GE(byte, ' ');
  }
}

TEST(EscapeHtml, LeavesNoMarkup) {
  EXPECT_EQ(escape_html("<a b='c' d=\"&\">"), "&lt;a b=&#39;c&#39; d=&quot;&amp;&quot;&gt;");
}

TEST(Wrap, BreaksAtSpacesUnderThePrefix) {
  EXPECT_EQ(wrap("one two three four", 14, "Fix: "), "Fix: one two\n     three\n     four\n");
  EXPECT_EQ(wrap("unbreakable a\n\nb", 5), "unbreakable\na\n\nb\n");
  EXPECT_EQ(wrap("", 5), "");
}

TEST(Shorten, CountsCharactersNotBytes) {
  EXPECT_EQ(shorten("größe", 5), "größe");
  EXPECT_EQ(shorten("größere", 5), "grö..");
}

TEST(Columns, AreThoseThatATerminalGives) {
  EXPECT_EQ(columns_of("核函数"), 6U);
  EXPECT_EQ(columns_of("e\u0301"), 1U);
  EXPECT_EQ(shorten("核函数", 5), "核..");
  EXPECT_EQ(wrap("核 函数 a", 5), "核\n函数\na\n");
}

TEST(TextRow, KeepsItsWidthAroundWideCharacters) {
  TextRow row(12);
  row.put_bar(0, 12, "核函e\u0301", '#', Ink::plain);
  EXPECT_EQ(row.text("", {}), "          [核函e\u0301#####]\n");
  row.put(2, '!', Ink::plain);
  row.put(3, '!', Ink::plain);
  EXPECT_EQ(row.text("", {}), "          [ !! e\u0301#####]\n");
}

TEST(Style, PaintsOnlyWithColour) {
  EXPECT_EQ(Style{}.paint(Ink::red, "x"), "x");
  EXPECT_EQ(Style{.colour = true}.paint(Ink::red, "x"), "\x1b[31mx\x1b[0m");
}

TEST(JsonText, ReplacesInvalidTextAndOmitsAMeaninglessLoss) {
  const Json parsed =
      Json::parse(json_text(Finding{.message = "\xff", .locations = {{"a.cu", 3}}}));
  EXPECT_EQ(parsed["message"], "\xef\xbf\xbd");
  EXPECT_EQ(parsed["locations"][0]["line"], 3);
  EXPECT_FALSE(parsed.contains("lost_ms"));
}

}  // namespace
}  // namespace overlap
