// Instructions that are newer than the H100, whose checksums vouch for the rest.

#include <gtest/gtest.h>

#include "vgpu/ptx/rig.hpp"

namespace overlap::ptx {
namespace {

TEST(Instructions, MinAndMaxTakeAThirdOperand) {
  Rig rig(read_image(R"(.version 8.8 .target sm_100 .address_size 64 .entry k(.param .u64 out) {
    .reg .f32 %least, %most; .reg .b64 %out;
    min.f32 %least, 2.0, 3.0, 1.0;
    max.f32 %most, 2.0, 3.0, 4.0;
    ld.param.u64 %out, [out];
    st.v2.f32 [%out], {%least, %most};
  })"));
  auto* results = rig.allocate<float>(2);
  ASSERT_EQ(rig.run("k", {1}, {1}, results), Status::finished);
  EXPECT_EQ(results[0], 1);
  EXPECT_EQ(results[1], 4);
}

}  // namespace
}  // namespace overlap::ptx
