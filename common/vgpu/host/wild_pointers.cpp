#include "vgpu/host/wild_pointers.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstdint>

#include "vgpu/host/host.hpp"
#include "vgpu/host/threads.hpp"

namespace overlap::vgpu::host {
namespace {

constexpr std::uintptr_t kNullPageBytes = 4096;

/// The handler is reset on entry, so returning lets the signal end the program as usual.
void on_segmentation_fault(int signal, siginfo_t* details, void* /*context*/) {
  const bool was_sent = details->si_code <= 0;
  if (was_sent) std::raise(signal);
  if (was_sent || !in_program()) return;
  const LibraryScope scope;
  const bool is_null = reinterpret_cast<std::uintptr_t>(details->si_addr) < kNullPageBytes &&
                       details->si_code != SI_KERNEL;
  stop_here(FaultKind::out_of_bounds,
            fmt::format("The host follows {}, which is a segmentation fault.",
                        is_null ? "a null pointer" : "a pointer to memory that is not its own"));
}

}  // namespace

void catch_wild_pointers() {
  struct sigaction action = {};
  sigaction(SIGSEGV, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return;
  action.sa_sigaction = on_segmentation_fault;
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace overlap::vgpu::host
