#include "course/progress.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "analysis/diagnosis/stall_finding.hpp"
#include "course/lab.hpp"
#include "report/text.hpp"
#include "report/verdict.hpp"
#include "report/wording.hpp"
#include "system/files.hpp"
#include "toolchain/installation.hpp"

namespace overlap {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Progress, verdict, score, ever_passed, failed, hints_seen)

namespace {

constexpr int kProgressFormat = 1;

std::string progress_folder() { return installation().state + "/progress"; }

std::string progress_path(const std::string& lab_name) {
  return progress_folder() + "/" + lab_name + ".json";
}

std::string first_failure(const LabResult& result) {
  if (result.build) return result.build->verdict == Verdict::fail ? kFailedToBuild : "";
  for (const PartResult& part : result.parts) {
    for (const CriterionResult& criterion : part.criteria) {
      if (criterion.verdict == Verdict::fail) return part.name + "." + criterion.name;
    }
  }
  return {};
}

std::string cures_path(const std::string& lab_name) {
  return progress_folder() + "/" + lab_name + ".cures";
}

}  // namespace

std::string cures_in(const LabResult& result) {
  const PartResult* const part = result.part_to_work_on();
  if (part == nullptr) return {};
  struct Cure {
    std::string text;
    std::vector<std::string> places;
  };
  std::vector<Cure> cures;
  for (const Finding& finding : findings_to_teach(*part, result)) {
    // A note's cure is general advice, which a lab's own rules may forbid.
    if (finding.fix.empty() || finding.severity == Severity::note) continue;
    const std::string advice = analysis::without_saving(finding.fix);
    auto cure = std::ranges::find(
        cures, advice, [](const Cure& told) { return analysis::without_saving(told.text); });
    if (cure == cures.end()) {
      cure = cures.insert(cure, {finding.fix, {}});
    } else {
      cure->text = advice;  // What it saves differs from place to place.
    }
    if (finding.locations.empty()) continue;
    const std::string place = location_text(finding.locations[0]);
    if (std::ranges::count(cure->places, place) == 0) cure->places.push_back(place);
  }
  std::string lines;
  for (const auto& [text, places] : cures) {
    lines += printable_line(
        fmt::format("{}{}{}", fmt::join(places, ", "), places.empty() ? "" : ": ", text));
    lines += "\n";
  }
  return lines;
}

Progress load_progress(const std::string& lab_name) {
  const std::string path = progress_path(lab_name);
  if (!path_exists(path)) return {};
  try {
    const auto json = nlohmann::json::parse(read_file(path));
    if (json.at("format").get<int>() > kProgressFormat) {
      throw std::runtime_error(path + " was written by a newer overlap: update this one");
    }
    return json.get<Progress>();
  } catch (const nlohmann::json::exception&) {
    throw std::runtime_error(path + " is damaged: delete it, and check the lab again");
  }
}

void change_progress(const std::string& lab_name, const std::function<void(Progress&)>& change) {
  const Descriptor lock = lock_file(make_folder(progress_folder()) + "/lock");
  Progress progress = load_progress(lab_name);
  change(progress);
  nlohmann::json json = progress;
  json["format"] = kProgressFormat;
  write_file(progress_path(lab_name), json.dump(2) + "\n");
}

void record_check(const std::string& lab_name, const LabResult& result) {
  const bool is_whole = result.only_part.empty();
  // One part's failure is the lab's, but its pass says nothing of the others.
  if (!is_whole && result.verdict != Verdict::fail) return;
  change_progress(lab_name, [&](Progress& progress) {
    progress.verdict = name_of(result.verdict);
    if (is_whole) progress.score = result.score;
    progress.ever_passed |= result.verdict == Verdict::pass;
    progress.failed = first_failure(result);
    write_file(cures_path(lab_name), cures_in(result));
  });
}

std::string load_cures(const std::string& lab_name) {
  return path_exists(cures_path(lab_name)) ? read_file(cures_path(lab_name)) : "";
}

std::string next_lab(const std::vector<Lab>& route) {
  for (const Lab& lab : route) {
    if (!load_progress(lab.name).ever_passed) return lab.name;
  }
  return {};
}

}  // namespace overlap
