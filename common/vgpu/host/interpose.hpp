#pragma once

#include <dlfcn.h>

#include <atomic>

/// Marks a function that takes the place of one from the C library, libgomp or the sanitizer.
#define OVERLAP_REPLACES extern "C" __attribute__((visibility("default")))

/// The instruction of the program that called the present function.
#define OVERLAP_CALLER __builtin_return_address(0)

/// The definition that one of ours hides.
#define OVERLAP_SYSTEM(name) \
  reinterpret_cast<decltype(&(name))>(overlap::vgpu::host::system_function([] {}, #name))

namespace overlap::vgpu::host {

/// Each lambda type gets a cache of its own, which needs no initialiser: the C++ runtime calls us
/// before ours have run.
template <class Use>
void* system_function(Use /*unused*/, const char* name) {
  static std::atomic<void*> function{nullptr};
  if (function.load() == nullptr) function.store(dlsym(RTLD_NEXT, name));
  return function.load();
}

}  // namespace overlap::vgpu::host
