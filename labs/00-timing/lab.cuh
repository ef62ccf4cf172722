// What the exercise is given, and what it must define.
#pragma once

#include <algorithm>
#include <labkit/error.hpp>
#include <labkit/host_clock.hpp>

// Launches a kernel, with a plain <<<blocks, threads>>>, and returns.
// You may call it as often as you like.
using Work = void (*)();

// The host's clock, in milliseconds.
using labkit::host_ms;

// You define these.
double time_ms(Work work);
cudaError_t run_checked(Work work);
