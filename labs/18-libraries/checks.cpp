#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "cases.hpp"
#include "judge/jobs.hpp"
#include "judge/leaks.hpp"
#include "judge/pipelines.hpp"
#include "judge/waits.hpp"

using namespace overlap::judge;

namespace {

int count_of(std::string_view name) { return static_cast<int>(number(name)); }

// The libraries' kernels have names that differ from card to card, so this goes by who launched
// them.
Operations launched_by(const Sample& sample, std::string_view library) {
  const overlap::Trace& trace = *sample.trace;
  Operations launches = sample.kernels();
  std::erase_if(launches, [&](const overlap::Operation* launch) {
    const overlap::Call& call = trace.calls[launch->call];
    const bool is_node = call.graph != overlap::kNone && launch->graph_node != overlap::kNone;
    const overlap::Index site =
        is_node ? trace.graphs[call.graph].nodes[launch->graph_node].site : call.site;
    return site == overlap::kNone || !trace.sites[site].library.starts_with(library);
  });
  return launches;
}

void expect_done_by(std::string_view library, std::string_view name, std::size_t least_launches) {
  for (const Sample& sample : samples("learner")) {
    const std::size_t launches = launched_by(sample, library).size();
    if (launches >= least_launches) continue;
    fail(fmt::format("{} must do the work, and it launched {} kernels, not {} or more", name,
                     launches, least_launches));
  }
}

void expect_pixels(const std::string& name, const Pixels& exact) {
  const Pixels given = output<unsigned char>(name);
  expect_values<unsigned char>(name, exact.size(),
                               [&](std::size_t i) { return nearest_right(given[i], exact[i]); });
}

void expect_floats(const std::string& name, std::size_t size, const std::vector<float>& right) {
  expect_values<float>(name, size, [&](std::size_t i) { return right.at(i); });
}

void expect_stopped_after_few() {
  if (number("stopped_after_few") != 0) return;
  fail(fmt::format("given a count of {}, it wrote more results than that", kFew));
}

// cuBLAS allocates when a handle is made, and frees when one is destroyed.
int calls_by_cublas(const Sample& sample, overlap::CallKind kind) {
  return static_cast<int>(std::ranges::count_if(sample.calls, [&](const overlap::Call* call) {
    return call->kind == kind && call->site != overlap::kNone &&
           sample.trace->sites[call->site].library.starts_with("libcublas");
  }));
}

// The general check would speak of allocations, of which the exercise has made none itself.
void expect_no_handle_leaks() {
  for (const Sample& sample : samples("learner")) {
    if (calls_by_cublas(sample, overlap::CallKind::allocate) <=
        calls_by_cublas(sample, overlap::CallKind::free)) {
      continue;
    }
    fail(
        "a leak: each run makes a cuBLAS handle that it never destroys, and a handle holds device "
        "memory");
  }
}

double mean_at_once(const Operations& launches) {
  double in_turn_ms = 0;
  for (const overlap::Operation* launch : launches) in_turn_ms += span_ms({launch});
  return launches.empty() ? 0 : in_turn_ms / busy_ms(launches);
}

bool was_held(std::size_t trial) {
  std::vector<double> shares;
  for (const Sample& sample : samples(trial_name(trial))) {
    const overlap::Operation& busy = *sample.kernels("keep_busy").at(0);
    const overlap::Call& next = sample.trace->calls[sample.kernels("after_the_call").at(0)->call];
    shares.push_back(static_cast<double>(next.start - busy.start) /
                     static_cast<double>(busy.end - busy.start));
  }
  return reaches(shares, 0.9);
}

}  // namespace

TEST(predict, prediction) {
  const auto predictions = output<unsigned char>("predictions");
  const std::size_t count = trials(seed()).size();
  int held_after_all = 0;
  int returned_after_all = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const bool held = was_held(i);
    if (held != (predictions.at(i) != 0)) ++(held ? held_after_all : returned_after_all);
  }
  // Naming the trials would leave nothing to predict.
  if (held_after_all + returned_after_all > 0) {
    fail(fmt::format(
        "of {} trials, {} held the host when you said they would not, and {} returned at once when "
        "you said they would wait",
        count, held_after_all, returned_after_all));
  }
  expect(true, fmt::format("all {} trials did as you predicted", count));
}

TEST(filters, values) {
  const int tiles = count_of("tiles");
  expect_done_by("libnpp", "NPP", tiles);
  expect_given_work("sharpen", tiles, 0);
  expect_memory_released("learner");
  expect_pixels("sharpened", sharpen_all(make_tiles(seed(), tiles)));
  expect_pixels("few", sharpen_all(make_tiles(seed(), kFew)));
  expect_stopped_after_few();
}

TEST(filters, ordering) { expect_no_ordering_errors(); }

TEST(filters, overlap) {
  const auto filters_at_once = [](const Sample& sample) {
    return mean_at_once(launched_by(sample, "libnpp"));
  };
  const double most = median("bound", filters_at_once);
  if (most < 2) cannot_show("one filter leaves too little of this device for another");
  illustrate(
      fmt::format("Filters under way at once, on average: yours {:.1f}, the bound's {:.1f}\n",
                  median("learner", filters_at_once), most));
  expect_share("as many filters were under way at once as in the bound",
               [&](const Sample& sample) { return filters_at_once(sample) / most; });
}

TEST(filters, speed) { expect_gain(); }

TEST(waits, values) {
  expect_done_by("libcublas", "cuBLAS", 1);
  expect_given_work("walk", kCrowds, 0);
  expect_no_handle_leaks();
  expect_memory_released("learner");
  const int steps = count_of("steps");
  expect_values<float>(
      "spreads", kCrowds,
      [=](std::size_t i) { return spread_of(seed(), static_cast<int>(i), steps); },
      kSpreadTolerance);
}

TEST(waits, ordering) { expect_no_ordering_errors(); }
TEST(waits, overlap) { expect_each_beside_the_last("walk"); }
TEST(waits, speed) { expect_gain(); }

TEST(batch, values) {
  expect_done_by("libcublas", "cuBLAS", 1);
  expect_no_handle_leaks();
  expect_memory_released("learner");
  const std::vector<float> right = products_of(seed(), count_of("products"));
  expect_floats("c", right.size(), right);
  expect_floats("few", std::size_t{kFew} * kMatrixFloats, right);
  expect_stopped_after_few();
}

TEST(batch, ordering) { expect_no_ordering_errors(); }
TEST(batch, speed) { expect_gain(); }

TEST(album, values) {
  const int tiles = count_of("tiles");
  expect_done_by("libnpp", "NPP", tiles);
  expect_done_by("libcublas", "cuBLAS", 1);
  expect_no_handle_leaks();
  expect_all_released("learner");
  expect_pixels("blurred", blur_tiles(make_tiles(seed(), tiles), kSignatureMask));
  const std::vector<float> right = signatures_of(output<unsigned char>("blurred"));
  expect_floats("signatures", right.size(), right);
  expect_floats("few", std::size_t{kFew} * kSignatureFloats, right);
  expect_stopped_after_few();
}

TEST(album, ordering) { expect_no_ordering_errors(); }

TEST(album, unattended) {
  if (!device().is_modelled) cannot_show("a library may wait for reasons of its own");
  expect_host_never_waits("in sign_album");
  expect(true, "sign_album never made the host wait");
}

TEST(album, speed) {
  if (calls_by_cublas(samples("learner").front(), overlap::CallKind::allocate) > 0) {
    illustrate(
        "Each call of sign_album makes a cuBLAS handle, and the GPU stands idle\n"
        "while it does. Keep one from call to call.\n");
  }
  expect_gain();
}
