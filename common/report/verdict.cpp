#include "report/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/terminal.hpp"
#include "report/text.hpp"
#include "report/timeline.hpp"

namespace overlap {
namespace {

constexpr int kLeastPointsWidth = 6;

std::string painted_verdict(Verdict verdict, const Style& style, int width) {
  constexpr const char* kWords[] = {"pass", "FAIL", "open", "skip"};
  constexpr Ink kInks[] = {Ink::green, Ink::red, Ink::yellow, Ink::faint};
  const auto index = static_cast<int>(verdict);
  return style.paint(kInks[index], fmt::format("{:{}}", kWords[index], width));
}

std::string points_text(const CriterionResult& criterion) {
  return criterion.points > 0 ? fmt::format("{:.3g}/{:.3g}", criterion.earned, criterion.points)
                              : "";
}

std::string criterion_text(const CriterionResult& criterion, const std::string& usual_device,
                           int name_width, int points_width, const Style& style) {
  constexpr int kVerdictWidth = 6;
  std::string detail = criterion.verdict == Verdict::inconclusive ? "inconclusive: " : "";
  detail += criterion.detail;
  if (!criterion.device.empty() && criterion.device != usual_device) {
    detail += " [judged on " + criterion.device + "]";
  }
  const std::string columns =
      fmt::format("{:{}}{:{}} {:>{}}  ", "", 2 + kVerdictWidth, criterion.name, name_width,
                  points_text(criterion), points_width);
  // A check that passes need not say anything.
  std::string row = detail.empty() ? columns + "\n" : wrap(printable(detail), style.width, columns);
  return row.replace(2, kVerdictWidth, painted_verdict(criterion.verdict, style, kVerdictWidth));
}

std::string timelines_text(const PartResult& part, const Style& style, bool compare) {
  const auto span_of = [](const std::optional<Snapshot>& snapshot) {
    return snapshot ? timeline_span(*snapshot->trace, Window::of(snapshot->phase)) : 0;
  };
  const auto draw = [&](const Snapshot& snapshot, TimelineOptions options) {
    return timeline(*snapshot.trace, Window::of(snapshot.phase), style, options);
  };
  if (span_of(part.learner) == 0) return {};
  if (!compare || span_of(part.baseline) == 0) return "\n" + draw(*part.learner, {});
  const Nanoseconds span = std::max(span_of(part.learner), span_of(part.baseline));
  return "\nThe baseline:\n" + draw(*part.baseline, {.span = span}) + "\nYours:\n" +
         draw(*part.learner, {.span = span});
}

/// A cure would spoil the task, so it is left to `hint`.
std::vector<Finding> without_cures(std::vector<Finding> findings) {
  for (Finding& finding : findings) finding.fix.clear();
  return findings;
}

std::string criteria_text(const PartResult& part, const LabResult& lab, const Style& style) {
  std::string text =
      "\n" + style.paint(Ink::bold, printable_line(part.name + ": " + part.title)) + "\n";
  if (!part.is_attempted()) {
    return text + wrap(
                      "not attempted. If you have written this part, compare your function's name "
                      "and parameters with those in lab.cuh.",
                      style.width, "  ");
  }
  const std::string& device = part.criteria.front().device;
  if (device != lab.device_option) text += "  Judged on " + device + ".\n";
  int name_width = 0;
  int points_width = kLeastPointsWidth;
  for (const CriterionResult& criterion : part.criteria) {
    name_width = std::max<int>(name_width, criterion.name.size());
    points_width = std::max<int>(points_width, points_text(criterion).size());
  }
  bool points_withheld = false;
  for (const CriterionResult& criterion : part.criteria) {
    text += criterion_text(criterion, device, name_width, points_width, style);
    points_withheld |= criterion.verdict == Verdict::pass && criterion.earned < criterion.points;
  }
  if (points_withheld)
    text += wrap("A part earns its points only once its values and its ordering pass.", style.width,
                 "  ");
  const auto has_failed_for_points = [](const CriterionResult& criterion) {
    return criterion.verdict == Verdict::fail && criterion.points > 0;
  };
  if (!lab.shows_warnings && std::ranges::any_of(part.criteria, has_failed_for_points)) {
    text += wrap(
        "In this lab, finding what costs time is your task, so only errors are listed "
        "here. The handout shows how to find the rest with `explain`.",
        style.width, "  ");
  }
  return text;
}

std::string illustrations_text(const PartResult& part) {
  std::string text;
  for (const CriterionResult& criterion : part.criteria) {
    if (!criterion.illustration.empty()) text += "\n" + printable(criterion.illustration);
  }
  return text;
}

std::string part_text(const PartResult& part, const LabResult& lab, const Style& style,
                      bool compare) {
  const std::vector<Finding> findings = without_cures(findings_to_teach(part, lab));
  return criteria_text(part, lab, style) + illustrations_text(part) +
         timelines_text(part, style, compare) +
         (findings.empty() ? "" : "\n" + findings_text(findings, part.sources, style));
}

std::string build_text(const CriterionResult& build, const Style& style) {
  return "\n" + criterion_text(build, "", 0, kLeastPointsWidth, style) +
         (build.illustration.empty() ? "" : "\n" + printable(build.illustration));
}

std::string device_text(const LabResult& result, const Style& style) {
  return wrap("on " + printable_line(judge_caption(result)), style.width);
}

/// The most that the judged parts could have earned.
double points_on_offer(const LabResult& result) {
  double points = 0;
  for (const PartResult& part : result.parts) {
    for (const CriterionResult& criterion : part.criteria) points += criterion.points;
  }
  return result.only_part.empty() ? 100 : points;
}

Json criterion_json(const CriterionResult& criterion, const std::string& part) {
  Json json = {{"name", criterion.name},     {"part", part},
               {"detail", criterion.detail}, {"verdict", name_of(criterion.verdict)},
               {"points", criterion.points}, {"earned", criterion.earned}};
  if (!criterion.device.empty()) json["device"] = criterion.device;
  if (!criterion.illustration.empty()) json["illustration"] = criterion.illustration;
  return json;
}

}  // namespace

std::vector<Finding> findings_to_teach(const PartResult& part, const LabResult& lab) {
  const bool passed =
      std::ranges::all_of(part.criteria, [](const auto& c) { return c.verdict == Verdict::pass; });
  std::vector<Finding> shown;
  for (Finding finding : part.findings) {
    const bool is_own =
        std::ranges::count(finding.locations, part.sources.front().path, &Location::file) > 0;
    const bool is_mistake =
        finding.severity == Severity::error ||
        (finding.severity == Severity::warning && finding.cause == Cause::failed_call);
    if (!is_mistake && !lab.shows_warnings) continue;
    // Such a note only says which piece of hardware is the limit.
    if (finding.severity == Severity::note && (passed || !is_own)) continue;
    // A cure assumes that the line can be edited.
    if (finding.severity != Severity::error && !is_own) finding.fix.clear();
    shown.push_back(std::move(finding));
  }
  return shown;
}

std::string judge_caption(const LabResult& result) {
  return device_caption(result.device) +
         (result.device_reason.empty() ? "" : ", because " + result.device_reason);
}

std::string verdict_line(const LabResult& result, const Style& style) {
  const std::string word = result.verdict == Verdict::pass ? style.paint(Ink::green, "PASS")
                           : result.verdict == Verdict::fail
                               ? style.paint(Ink::red, "FAIL")
                               : style.paint(Ink::yellow, "INCONCLUSIVE");
  const std::string judged =
      result.lab + (result.only_part.empty() ? "" : ", part " + result.only_part);
  return fmt::format("{}  {}  {}{:.3g}/{:.3g}\n", word, printable_line(judged),
                     result.verdict == Verdict::inconclusive ? "at least " : "", result.score,
                     points_on_offer(result));
}

std::string lab_text(const LabResult& result, const Style& style, bool compare) {
  std::string text = style.paint(Ink::bold, printable_line(result.lab + ": " + result.title));
  text += "\n" + printable_line(result.file) + "\n";
  text += device_text(result, style);
  if (result.build) {
    text += build_text(*result.build, style);
  } else {
    for (const PartResult& part : result.parts) text += part_text(part, result, style, compare);
  }
  return text + "\n" + verdict_line(result, style);
}

std::string brief_lab_text(const LabResult& result, const Style& style) {
  const std::string head = verdict_line(result, style) + device_text(result, style);
  if (result.build) return first_rows(head + build_text(*result.build, style), style);
  const PartResult* const part = result.part_to_work_on();
  if (part == nullptr) return head + "\n";

  // The first finding has the best claim to what room is left, then the pictures, then the rest.
  const std::vector<Finding> findings = without_cures(findings_to_teach(*part, result));
  std::string top = head + criteria_text(*part, result, style);
  std::string bottom;
  const auto add_if_it_fits = [&](std::string& place, const std::string& section) {
    const std::string all = top + bottom + section;
    if (first_rows(all, style) == all) place += section;
  };
  const auto text_of = [&](std::size_t i) {
    return "\n" + findings_text({findings[i]}, part->sources, style);
  };
  if (!findings.empty()) bottom = text_of(0);
  add_if_it_fits(top, illustrations_text(*part));
  add_if_it_fits(top, timelines_text(*part, style, false));
  for (std::size_t i = 1; i < findings.size(); ++i) add_if_it_fits(bottom, text_of(i));
  return first_rows(top + bottom, style);
}

void to_json(Json& json, const LabResult& result) {
  Json criteria = Json::array();
  Json findings = Json::array();
  if (result.build) criteria.push_back(criterion_json(*result.build, ""));
  for (const PartResult& part : result.parts) {
    for (const CriterionResult& criterion : part.criteria) {
      criteria.push_back(criterion_json(criterion, part.name));
    }
    for (const Finding& finding : part.findings) {
      findings.emplace_back(finding)["part"] = part.name;
    }
  }
  json = {{"lab", result.lab},       {"file", result.file},
          {"device", result.device}, {"verdict", name_of(result.verdict)},
          {"score", result.score},   {"seed", result.seed},
          {"criteria", criteria},    {"findings", findings}};
  if (!result.only_part.empty()) json["part"] = result.only_part;
  if (!result.device_reason.empty()) json["device_reason"] = result.device_reason;
}

std::string check_json(const std::vector<std::vector<LabResult>>& labs) {
  Json all = Json::array();
  for (const std::vector<LabResult>& results : labs) {
    all.push_back(results.front());
    if (results.size() > 1) all.back()["own_device"] = results.back();
  }
  return json_text({{"labs", all}});
}

}  // namespace overlap
