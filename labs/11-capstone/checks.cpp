#include "judge/jobs.hpp"
#include "reference.hpp"

using namespace overlap::judge;

TEST(pipeline, values) {
  expect_given_work("denoise", kFrames, number("denoise_ms"));
  expect_not_in_place("denoise");
  expect_no_leak();
  const std::size_t pixels = std::max<std::size_t>(1, kRows * scale()) * kWidth;
  const std::uint32_t input_seed = seed();
  std::vector<std::uint16_t> clean(kFrames * pixels);
  for (std::size_t i = 0; i < clean.size(); ++i) clean[i] = expected_pixel(input_seed, i);
  const auto is_bright = [](std::uint32_t pixel) { return pixel >= kBright; };

  expect_values<std::uint32_t>("clean", clean.size(), [&](std::size_t i) { return clean[i]; });
  expect_values<std::uint32_t>("ready_on_return", kFrames,
                               [&](std::size_t frame) { return clean[(frame + 1) * pixels - 1]; });
  expect_values<std::uint32_t>("counts", kFrames, [&](std::size_t frame) {
    const std::uint16_t* first = clean.data() + frame * pixels;
    return static_cast<std::uint32_t>(std::count_if(first, first + pixels, is_bright));
  });
}

TEST(pipeline, ordering) { expect_no_ordering_errors(); }

TEST(pipeline, overlap) {
  expect_share("of the denoising ran beside a copy", [](const Sample& sample) {
    Operations copies = sample.uploads();
    for (const overlap::Operation* download : sample.downloads()) copies.push_back(download);
    return overlap_share(sample.kernels("denoise"), copies);
  });
}

TEST(pipeline, speed) { expect_gain(); }
