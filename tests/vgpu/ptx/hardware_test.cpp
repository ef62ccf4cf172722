#include <gtest/gtest.h>

#include <sstream>

#include "support/errors.hpp"
#include "support/programs.hpp"
#include "trace/whole_file.hpp"

namespace overlap {
namespace {

constexpr const char* kKernels = "tests/vgpu/ptx/programs/kernels.cu";

/// The file holds what the same program printed on an H100.
void expect_recorded_checksums(const Trace& trace) {
  EXPECT_EQ(trace.outcome.exit_code, 0) << trace.outcome.standard_error;
  std::istringstream recorded(read_file(repository_file("tests/vgpu/ptx/h100_checksums.txt")));
  int kernels = 0;
  for (std::string line; std::getline(recorded, line); ++kernels) {
    EXPECT_TRUE(trace.outcome.standard_output.find(line) != std::string::npos)
        << line << " differs";
  }
  EXPECT_GE(kernels, 30);
}

TEST(Kernels, GiveTheH100sResultsBitForBit) {
  const Trace trace = run_on_virtual(kKernels);
  expect_recorded_checksums(trace);
  for (const Fault& fault : trace.faults) ADD_FAILURE() << fault.message;
}

TEST(Kernels, OfThrustAgreeWithTheStandardLibrary) {
  for (const char* profile : {"h100", "t4"}) {
    const Trace trace = run_on_virtual("tests/vgpu/ptx/programs/libraries.cu", {}, profile);
    EXPECT_EQ(trace.outcome.standard_output, "reduce transform scan merge-sort radix-sort select ")
        << profile << ": " << trace.outcome.standard_error;
    for (const Fault& fault : trace.faults) ADD_FAILURE() << fault.message;
  }
}

}  // namespace
}  // namespace overlap
