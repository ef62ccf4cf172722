#include "trace/file.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "support/errors.hpp"
#include "system/files.hpp"
#include "system/machine_fault.hpp"
#include "toolchain/runner.hpp"
#include "trace/encoding.hpp"
#include "trace/journal.hpp"

namespace overlap {
namespace {

Trace small_trace() {
  Trace trace;
  trace.device() = {.name = "Some GPU", .is_modelled = true, .sm_count = 4};
  trace.names = {"cudaLaunchKernel"};
  trace.sites = {{.file = "é.cu", .line = 7}};
  trace.streams = {{.priority = -5}};
  trace.kernels = {{.name = "k"}};
  trace.calls = {{.kind = CallKind::enqueue, .name = 0, .site = 0, .start = 1LL << 60}};
  trace.operations = {{.call = 0,
                       .stream = 0,
                       .start = 1LL << 60,
                       .launch = {.kernel = 0},
                       .ranges = {{~0ULL, 8}}}};
  return trace;
}

class TraceFile : public testing::Test {
 protected:
  ScratchFolder scratch_;
  std::string path_ = scratch_ / "trace";
};

TEST_F(TraceFile, KeepsExtremeValues) {
  save_trace(small_trace(), path_);
  const Trace read = load_trace(path_);
  EXPECT_EQ(read.sites.at(0).file, "é.cu");
  EXPECT_EQ(read.streams.at(0).priority, -5);
  EXPECT_EQ(read.streams.at(0).context, kNone);
  EXPECT_EQ(read.calls.at(0).start, 1LL << 60);
  EXPECT_EQ(read.operations.at(0).end, kNever);
  EXPECT_EQ(read.operations.at(0).ranges.at(0).address, ~0ULL);
}

TEST_F(TraceFile, RefusesEveryTruncationAndEveryChangedByte) {
  save_trace(small_trace(), path_);
  const std::string bytes = read_file(path_);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    write_file(path_, bytes.substr(0, i));
    EXPECT_THROW(load_trace(path_), std::runtime_error) << i;
    std::string changed = bytes;
    changed[i] ^= 0x10;
    write_file(path_, changed);
    EXPECT_THROW(load_trace(path_), std::runtime_error) << i;
  }
}

TEST_F(TraceFile, NamesANewerFormat) {
  write_file(path_, "OVERLAP-TRACE\n\x63....");
  EXPECT_TRUE(throws_with("newer", [&] { load_trace(path_); }));
}

TEST_F(TraceFile, SkipsTheFieldsAndTablesOfALaterRelease) {
  constexpr char kNumberKey = 2 * 60, kSizedKey = 2 * 61 + 1, kNameKey = 2 * 1 + 1, kTable = 99;
  const std::string phase = {kNumberKey, 5, kSizedKey, 2, 'x', 'y', kNameKey, 1, 'p'};
  std::string bytes = std::string(format::kMagic) + format::kVersion;
  bytes += {kTable, 1, 2, 'x', 'y'};
  bytes += {static_cast<char>(format::tag_of<Phase>()), 1, static_cast<char>(phase.size())};
  write_file(path_, bytes + phase);
  EXPECT_EQ(read_journal(path_).phases.at(0).name, "p");
}

TEST_F(TraceFile, KeepsSeveralDevicesAndAGraphsEdges) {
  Trace trace = small_trace();
  trace.devices.push_back({.name = "Another", .sm_count = 8});
  trace.contexts = {{.sm_count = 8, .device = 1}};
  trace.graphs = {{.nodes = {{}, {.dependencies = {0}, .site = 0}}}};
  trace.calls[0].graph = 0;
  trace.operations[0].graph_node = 1;
  trace.sites[0].callers = {{"main", "a.cu", 30}};
  save_trace(trace, path_);
  const Trace read = load_trace(path_);
  EXPECT_EQ(read.devices.at(read.contexts.at(0).device).name, "Another");
  EXPECT_EQ(read.graphs.at(0).nodes.at(read.operations.at(0).graph_node).dependencies,
            std::vector<Index>{0});
  EXPECT_EQ(read.sites.at(0).callers.at(0).line, 30);

  trace.graphs[0].nodes[0].dependencies = {1};
  save_trace(trace, path_);
  EXPECT_TRUE(throws_with("dependency", [&] { load_trace(path_); }));
}

TEST_F(TraceFile, AFullDiskIsAnErrorAtSaving) {
  EXPECT_TRUE(throws_with("No space left", [] { save_trace(small_trace(), "/dev/full"); }));
}

TEST_F(TraceFile, AJournalThatCannotBeWrittenIsTheMachinesFault) {
  const auto write_to_a_failing_disk = [&] {
    const int descriptor = dup(STDERR_FILENO);  // The journal gets the same one next.
    close(descriptor);
    Journal journal(path_);
    dup2(open("/dev/full", O_WRONLY), descriptor);
    journal.add(std::string(1 << 20, 'x'));
  };
  EXPECT_EXIT(write_to_a_failing_disk(), testing::ExitedWithCode(kJournalFailedStatus),
              "cannot write the trace");
  EXPECT_THROW(collect_trace(path_, {}, {}), MachineFault);
}

TEST_F(TraceFile, AJournalPastTheLimitOnFilesStaysTheProgramsFault) {
  const auto write_too_much = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{1 << 20, 1 << 20};
    setrlimit(RLIMIT_FSIZE, &limit);
    Journal journal(path_);
    journal.add(std::string("kept"));
    journal.add(std::string(2 << 20, 'x'));
  };
  EXPECT_EXIT(write_too_much(), testing::ExitedWithCode(kJournalFailedStatus), "too large");
  EXPECT_EQ(read_journal(path_).names, std::vector<std::string>{"kept"});
}

TEST_F(TraceFile, RefusesAnIndexOutsideItsTable) {
  Trace trace = small_trace();
  trace.operations[0].launch.kernel = 1;
  save_trace(trace, path_);
  EXPECT_TRUE(throws_with("kernel is missing", [&] { load_trace(path_); }));
}

TEST_F(TraceFile, RefusesWhatWouldOverflowOrMisleadItsReaders) {
  const auto refuses = [&](const char* words, auto spoil) {
    Trace trace = small_trace();
    spoil(trace);
    save_trace(trace, path_);
    return throws_with(words, [&] { load_trace(path_); });
  };
  EXPECT_TRUE(
      refuses("register count", [](Trace& t) { t.kernels[0].registers_per_thread = 1 << 30; }));
  EXPECT_TRUE(refuses("the device", [](Trace& t) { t.device().threads_per_sm = -1; }));
  EXPECT_TRUE(refuses("thread", [](Trace& t) { t.calls[0].thread = 16'000'000; }));
  EXPECT_TRUE(refuses("a time", [](Trace& t) { t.operations[0].end = INT64_MIN; }));
  EXPECT_TRUE(refuses("a year", [](Trace& t) { t.operations[0].start = 5; }));
  EXPECT_TRUE(refuses("fault's operation", [](Trace& t) { t.faults = {{.operations = {kNone}}}; }));
}

TEST_F(TraceFile, JournalIsReadableWhileOpenAndAcrossWindows) {
  Journal journal(path_);
  const Index phase = journal.add(Phase{.name = "first", .start = 1});
  for (int i = 0; i < 2000; ++i) journal.add(std::string(i, 'x'));
  journal.add(std::string(1 << 20, 'y'));
  journal.update(phase, Phase{"first", 1, 9});
  const Trace read = read_journal(path_);
  ASSERT_EQ(read.names.size(), 2001U);
  EXPECT_EQ(read.names[1999], std::string(1999, 'x'));
  EXPECT_EQ(read.phases.at(0).end, 9);
}

TEST_F(TraceFile, AJournalThatIsCutAnywhereKeepsItsWholeRecords) {
  const std::vector<std::string> names = {"first", std::string(200, 'x'), "", "last"};
  {
    Journal journal(path_);
    for (const std::string& name : names) journal.add(name);
  }
  const std::string whole = read_file(path_);
  std::size_t kept = 0;
  for (std::size_t bytes = 16; bytes < 300; ++bytes) {
    write_file(path_, whole);
    cut_journal(path_, bytes);
    ASSERT_LE(read_file(path_).size(), bytes);
    const std::vector<std::string> read = read_journal(path_).names;
    ASSERT_GE(read.size(), kept);
    kept = read.size();
    ASSERT_EQ(read, std::vector(names.begin(), names.begin() + kept));
  }
  EXPECT_EQ(kept, names.size());
}

TEST_F(TraceFile, MutatedJournalsAreReadOrRefused) {
  save_trace(small_trace(), path_);
  std::string sound = read_file(path_);
  sound.resize(sound.size() - 4);
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = sound;
    for (int i = 0; i < 3; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    write_file(path_, bytes);
    try {
      const Trace trace = read_journal(path_);
      for (const Operation& operation : trace.operations)
        ASSERT_LT(operation.call, trace.calls.size());
    } catch (const std::runtime_error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace overlap
