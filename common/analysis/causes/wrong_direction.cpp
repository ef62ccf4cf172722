// A copy's direction names device memory as the host's.

#include "analysis/diagnosis/correctness.hpp"

namespace overlap::analysis {
namespace {

class WrongDirectionRule final : public FaultRule {
 public:
  WrongDirectionRule() : FaultRule(Cause::wrong_direction, FaultKind::wrong_direction) {}

  std::string fix(const Trace&, const Fault&) const override {
    return "The destination comes first, and then the source. If they are right, name the "
           "direction that they have, or pass cudaMemcpyDefault, and CUDA works it out.";
  }
};

}  // namespace

const Rule& wrong_direction_rule() { return instance_of<WrongDirectionRule>(); }

}  // namespace overlap::analysis
