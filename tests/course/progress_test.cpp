#include "course/progress.hpp"

#include <gtest/gtest.h>

namespace overlap {
namespace {

TEST(Cures, AreEachToldOnceWithAllTheirPlaces) {
  const auto cure_at = [](int line, const char* fix) {
    Finding finding;
    finding.severity = Severity::error;
    finding.locations = {{.file = "a.cu", .line = line}};
    finding.fix = fix;
    return finding;
  };
  LabResult result;
  PartResult& part = result.parts.emplace_back();
  part.sources = {{.path = "a.cu"}};
  part.criteria = {{.name = "speed", .verdict = Verdict::fail}};
  part.findings = {cure_at(3, "Wait. Replayed with this cure, the run ends 2 ms sooner."),
                   cure_at(5, "Pin it. Replayed with this cure, the run ends 3 ms sooner."),
                   cure_at(7, "Wait. Replayed with this cure, the run ends 1 ms sooner."),
                   cure_at(3, "Wait."), cure_at(9, "Use fewer blocks.")};
  part.findings.back().severity = Severity::note;
  EXPECT_EQ(cures_in(result),
            "a.cu:3, a.cu:7: Wait.\n"
            "a.cu:5: Pin it. Replayed with this cure, the run ends 3 ms sooner.\n");
}

}  // namespace
}  // namespace overlap
