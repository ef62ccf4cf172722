// What labs' harnesses ask of the virtual GPU, and CUDA has no call for. The headers of labkit
// declare these functions, and say what each is for.
#include <cstddef>
#include <cstdint>
#include <span>

#include "vgpu/api/call.hpp"
#include "vgpu/ptx/cost/l2_cache.hpp"

using namespace overlap;
using namespace overlap::vgpu::api;

extern "C" void overlap_empty_l2_cache() {
  serve(__func__, [&](ApiCall& call) { call.device().l2()->clear(); });
}

extern "C" void overlap_take_turns(bool takes_turns) {
  serve(__func__, [&](ApiCall& call) {
    call.device().set_takes_turns(takes_turns);
    vgpu::host::set_takes_turns(takes_turns);
  });
}

extern "C" bool overlap_is_in_memory(std::uint32_t word) {
  bool is_found = false;
  serve(__func__, [&](ApiCall& call) { is_found = call.memory().holds(word); });
  return is_found;
}

extern "C" void overlap_begin_rehearsal(const void* kernel) {
  serve(__func__, [&](ApiCall& call) {
    call.runtime().rehearsal().begin(function_of(call, call.context(), kernel));
  });
}

extern "C" const labkit::RehearsedStep* overlap_end_rehearsal(std::size_t* count) {
  std::span<const labkit::RehearsedStep> steps;
  serve(__func__, [&](ApiCall& call) { steps = call.runtime().rehearsal().end(); });
  *count = steps.size();
  return steps.data();
}
