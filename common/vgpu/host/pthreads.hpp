#pragma once

#include <pthread.h>

#include <functional>

namespace overlap::vgpu::host {

/// How many processors the program is told of, so that it does the same on every machine.
inline constexpr int kProcessors = 8;

/// Starts a thread of the program, as pthread_create does. Call it inside a ReplacedCall.
int spawn(pthread_t* handle, const pthread_attr_t* attributes, std::function<void*()> body);

}  // namespace overlap::vgpu::host
