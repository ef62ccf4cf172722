#include "vgpu/api/rehearsal.hpp"

#include <cstring>
#include <utility>
#include <variant>

#include "vgpu/api/result.hpp"

namespace overlap::vgpu::api {

void Rehearsal::begin(std::shared_ptr<Function> kernel) {
  kernel_ = std::move(kernel);
  steps_.clear();
  calls_ = 0;
}

std::span<const labkit::RehearsedStep> Rehearsal::end() {
  kernel_.reset();
  return steps_;
}

bool Rehearsal::skips(const Command& command) {
  if (!kernel_) return false;
  ++calls_;
  list(command);
  return is_rehearsed_launch(command);
}

bool Rehearsal::skips(const Executable& graph) {
  if (!kernel_) return false;
  ++calls_;
  for (const Executable::Step& step : graph.steps) {
    if (step.enabled && step.holder == kNone) list(step.command);
  }
  return true;
}

bool Rehearsal::is_rehearsed_launch(const Command& command) const {
  const auto* launch = std::get_if<KernelLaunch>(&command);
  return launch != nullptr && launch->function == kernel_;
}

void Rehearsal::list(const Command& command) {
  if (const auto* copy = std::get_if<Copy>(&command)) {
    steps_.push_back({true, calls_, pointer_to(copy->from.address), pointer_to(copy->to.address)});
  } else if (is_rehearsed_launch(command)) {
    const void* arguments[2];
    std::memcpy(arguments, std::get<KernelLaunch>(command).parameters.data(), sizeof arguments);
    steps_.push_back({false, calls_, arguments[0], arguments[1]});
  }
}

}  // namespace overlap::vgpu::api
