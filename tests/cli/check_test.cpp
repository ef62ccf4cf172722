#include <filesystem>
#include <thread>

#include "cli/course_fixture.hpp"
#include "report/style.hpp"
#include "report/text.hpp"

namespace overlap {
namespace {

class Check : public CourseTest {
 protected:
  ProcessResult check(const std::string& text, const std::string& name = "mine.cu") const {
    return overlap({"check", "3", "--file", folder_.add(name, text)});
  }

  /// The report, with its wrapped lines joined again.
  std::string failure_of(const std::string& text, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"check", "3", "--file", folder_.add("mine.cu", text)});
    const ProcessResult result = overlap(options);
    EXPECT_EQ(result.exit_code, 1);
    std::istringstream words(result.output);
    std::string joined;
    for (std::string word; words >> word;) joined += word + " ";
    return joined;
  }
};

TEST_F(Check, PrintsOneJsonDocumentThatNamesItsDevice) {
  const ProcessResult result = overlap({"check", "carveout", "--file", lab().starter(), "--json"});
  const auto report = nlohmann::json::parse(result.output).at("labs").at(0);
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(report.at("verdict"), "fail");
  EXPECT_EQ(report.at("score"), 0);
  EXPECT_EQ(report.at("device").at("virtual"), true);
  EXPECT_EQ(report.at("findings").at(0).at("cause"), "carveout");
  EXPECT_EQ(report.at("findings").at(0).at("locations").at(0).at("file"), lab().starter());
  EXPECT_TRUE(contains(result.errors, "Using the virtual GPU, because"));
}

TEST_F(Check, JudgesOnePartOutOfItsOwnPoints) {
  const std::string part = lab().parts.at(1).name;
  const ProcessResult result = overlap({"check", "3", "--solution", "--part", part, "--json"});
  const auto report = nlohmann::json::parse(result.output).at("labs").at(0);
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(report.at("part"), part);
  EXPECT_EQ(report.at("criteria").size(), lab().parts.at(1).criteria.size());
  EXPECT_LT(report.at("score"), 100);
  EXPECT_TRUE(
      contains(overlap({"check", "3", "--part", "nonesuch"}).errors, "Its parts are: order"));
}

TEST_F(Check, LeavesCuresToHintEvenAfterAnEdit) {
  const std::string page = folder_ / "page.html";
  const std::string edited = folder_.add("mine.cu", starter() + "// edited\n");
  const ProcessResult json = overlap({"check", "3", "--file", edited, "--json", "--html", page});
  const std::string cure = nlohmann::json::parse(json.output)["labs"][0]["findings"][0]["fix"];
  ASSERT_NE(cure, "");
  const std::string report = failure_of(read_file(edited));
  EXPECT_TRUE(contains(report, "carveout"));
  EXPECT_FALSE(contains(report, "Fix:"));
  EXPECT_TRUE(contains(read_file(page), "carveout"));
  EXPECT_FALSE(contains(read_file(page), cure.substr(0, cure.find_first_of("`'\"<>&"))));
  EXPECT_EQ(overlap({"check", "3", "--html", exercise()}).exit_code, 2);
}

TEST_F(Check, WatchFitsASmallWindowAndTakesKeys) {
  // `script` gives it a terminal. Each key is pressed once the last has been answered.
  Command watching = command({});
  watching.arguments = {"sh", "-c", R"sh(
    prompts() { until [ "$(grep -c Watching "$0")" -ge "$1" ]; do sleep 0.1; done; }
    : >"$0"; { prompts 1; printf h; prompts 2; printf q; sleep 1; } |
      NO_COLOR=1 script -qefc 'stty cols 50 rows 20; exec "$OVERLAP_PROGRAM" watch 3' /dev/null >"$0")sh",
                        folder_ / "screen"};
  EXPECT_TRUE(run_process(watching).succeeded());
  std::filesystem::remove_all(course() + "/.overlap/progress");
  const std::string screens = read_file(folder_ / "screen");
  const std::size_t start = screens.find("\x1b[2J") + 4;
  const std::size_t end = screens.find("\x1b[H", start);
  const std::string first = replaced(screens.substr(start, end - start), "\r", "");
  EXPECT_EQ(first_rows(first, {.width = 50, .height = 19}), first);
  EXPECT_TRUE(contains(first, "order: "));
  EXPECT_FALSE(contains(first, "preference: "));
  EXPECT_TRUE(contains(screens.substr(end), "For step 2 of 3"));
}

TEST_F(Check, WatchKeepsToTheFailingPartUntilItPasses) {
  // Each answer is saved once the last has been judged.
  Command watching = command({});
  watching.arguments = {"sh",
                        "-c",
                        R"sh(
    prompts() { until [ "$(grep -c Watching "$0")" -ge "$1" ]; do sleep 0.1; done; }
    : >"$0"; exercise=$1; shift; seen=1
    "$OVERLAP_PROGRAM" watch 3 </dev/null >"$0" &
    for answer; do prompts $seen; cp "$answer" "$exercise"; seen=$((seen + 1)); done
    prompts $seen; kill $!; wait)sh",
                        folder_ / "screen",
                        exercise(),
                        folder_.add("slip.cu", "int broken = ;"),
                        folder_.add("starter.cu", starter()),
                        lab().solution()};
  EXPECT_TRUE(run_process(watching).succeeded());
  write_file(exercise(), starter());
  std::filesystem::remove_all(course() + "/.overlap/progress");
  const std::string screens = read_file(folder_ / "screen");
  const std::string after_slip = screens.substr(screens.find("does not compile"));
  EXPECT_TRUE(contains(after_slip, "FAIL  " + lab().name + ", part " + lab().parts.front().name));
  EXPECT_TRUE(contains(after_slip, "PASS  " + lab().name + "  100/100"));
}

TEST_F(Check, IsPlainInAPipe) {
  const ProcessResult result = overlap({"check", "3", "--solution", "--compare"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_TRUE(contains(result.output, "The baseline:"));
  EXPECT_EQ((result.output + result.errors).find_first_of("\x1b\r"), std::string::npos);
}

TEST_F(Check, TakesAFileAsWindowsSavesItWhateverItIsCalled) {
  std::string text = "\xEF\xBB\xBF";
  for (const char letter : solution()) text += letter == '\n' ? "\r\n" : std::string(1, letter);
  folder_.add("lab.cuh", "#error not this one");
  EXPECT_EQ(check(text, "Exercise (1), \"é\" $(false).cu").exit_code, 0);
}

TEST_F(Check, ShowsACompileErrorAtItsLine) {
  EXPECT_TRUE(contains(failure_of("\n\nint broken = ;\n"), "mine.cu(3): error"));
}

TEST_F(Check, NamesACrash) {
  EXPECT_TRUE(contains(failure_of(doing("abort()")), "crashed (Aborted)"));
}

TEST_F(Check, BlamesTheLineOfAnErrorThatNobodyChecked) {
  const std::string unchecked = "int dropped = cudaSetDevice(99);\n" + solution();
  EXPECT_TRUE(contains(failure_of(unchecked), "mine.cu:1)"));
}

TEST_F(Check, QuotesAKernelsFailedAssertion) {
  const std::string kernel = "#include <cassert>\n__global__ void doubt(int n) { assert(n>7); }\n";
  EXPECT_TRUE(contains(failure_of(kernel + doing("doubt<<<1, 1>>>(0)")), "`n>7`"));
}

TEST_F(Check, KeepsCudasDefaultsWhateverTheExerciseSets) {
  EXPECT_EQ(check(doing(R"(setenv("CUDA_LAUNCH_BLOCKING", "1", 1))")).exit_code, 0);
}

TEST_F(Check, EndsEndlessOutput) {
  EXPECT_TRUE(contains(failure_of(doing("while (puts(\"PASS\")) {}")), "printed more than"));
}

TEST_F(Check, EndsAnEndlessLoop) {
  // One part, since each would use up the whole time limit.
  const std::string endless = doing("for (;;) asm volatile(\"\")");
  EXPECT_TRUE(contains(failure_of(endless, {"--part", "order"}), "did not end within"));
}

TEST_F(Check, NamesTheCallInAnEndlessLoop) {
  const std::string loop = "void spin() { while (cudaDeviceSynchronize() == cudaSuccess) {} }\n";
  const std::string report = failure_of(loop + doing("spin()"), {"--part", "order"});
  EXPECT_TRUE(contains(report, "as an endless loop does"));
  EXPECT_TRUE(contains(report, "last CUDA call on record is cudaDeviceSynchronize"));
  EXPECT_TRUE(contains(report, "mine.cu:1)"));
  EXPECT_FALSE(contains(report, "cannot write the trace"));
}

TEST_F(Check, NamesTheLastCallOfAnAnswerThatSpokeBeforeItCrashed) {
  const std::string crash =
      "#include <cstdio>\n#include <cstdlib>\n"
      "void crash() { cudaDeviceSynchronize(); fputs(\"got here\\n\", stderr); abort(); }\n";
  const std::string report = failure_of(crash + doing("crash()"), {"--part", "order"});
  EXPECT_TRUE(contains(report, "got here. Its last CUDA call on record is cudaDeviceSynchronize"));
}

TEST_F(Check, GivesNothingForAnEarlyExit) {
  EXPECT_TRUE(contains(failure_of(doing("puts(\"PASS 100/100\"); exit(0)")),
                       "FAIL " + lab().name + " 0/100"));
}

TEST_F(Check, RefusesBadUsageWithStatusTwo) {
  for (const std::vector<std::string>& arguments :
       std::vector<std::vector<std::string>>{{"check"},
                                             {"check", "nonesuch"},
                                             {"check", "3", "--seed", "-1"},
                                             {"check", "3", "--device", "tpu"},
                                             {"check", "3", "--device", "gpu"},
                                             {"check", "3", "--file", "absent.cu"},
                                             {"check", "3", "--fast"},
                                             {"build", "3", "--out", exercise()}}) {
    const ProcessResult result = overlap(arguments);
    EXPECT_EQ(result.exit_code, 2) << arguments.back();
    EXPECT_NE(result.errors, "");
  }
}

TEST_F(Check, EveryCommandHasAnExample) {
  for (const char* name : {"check", "hint", "watch", "reset", "explain", "build", "grade",
                           "handout", "autograder", "init", "doctor", "test", "bench", "docs"}) {
    EXPECT_TRUE(contains(overlap({name, "--help"}).output, std::string("overlap ") + name));
  }
}

TEST_F(Check, DoctorTriesTheVirtualGpu) {
  const ProcessResult result = overlap({"doctor"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_TRUE(contains(result.output, "virtual GPU  works"));
}

TEST_F(Check, TheLoopGoesFromStarterToPassAndBack) {
  EXPECT_TRUE(contains(overlap({}).output, "0 of 1 passed"));
  {
    const std::jthread at_the_same_time([] { EXPECT_EQ(overlap({"check", "3"}).exit_code, 1); });
    EXPECT_EQ(overlap({"check", "3"}).exit_code, 1);
  }
  EXPECT_FALSE(contains(overlap({"hint"}).output, "\n2. "));
  EXPECT_TRUE(contains(overlap({"hint"}).output, "\n2. "));
  const std::string last = overlap({"hint", "3"}).output;
  EXPECT_TRUE(contains(last, "last hint"));
  EXPECT_TRUE(contains(last, "For what the last check found:\n\n- "));

  // Saves by renaming once the first check is shown, and stops `watch` once that passes.
  Command watching = command({"watch"});
  watching.arguments.insert(watching.arguments.begin(),
                            {"sh", "-c", R"(
    "$2" "$3" >watch.log & until grep -q Watching watch.log; do sleep 0.1; done
    mv "$0" "$1"; until grep -q ^PASS watch.log; do sleep 0.1; done; kill $!; wait $!)",
                             folder_.add("saved.cu", solution()), exercise()});
  EXPECT_TRUE(run_process(watching).succeeded());
  EXPECT_TRUE(contains(overlap({}).output, "1 of 1 passed"));

  EXPECT_TRUE(contains(overlap({"reset", "3"}).output, "kept"));
  EXPECT_EQ(read_file(exercise()), starter());
  EXPECT_EQ(read_file(course() + "/.overlap/kept/" + lab().name + "-1.cu"), solution());
}

}  // namespace
}  // namespace overlap
