// Which numbers of passes try a solver hardest. To run them all would take the virtual GPU far too
// long, so each is only rehearsed.
#pragma once

#include <labkit/rehearsal.hpp>
#include <map>
#include <set>
#include <vector>

#include "expected.hpp"
#include "lab.cuh"

// What a solver asked of the GPU for one request.
struct Plan {
  int launches = 0;
  int passes = 0;
  bool leads_to_result = true;  // The plate reaches the result through all the request's passes.
};

static Plan plan_for(const Solver& solver, const Request& request) {
  Plan plan;
  std::map<const void*, int> passes_in{{request.plate, 0}};  // The plates that hold this request.
  int last_launch = -1;
  for (const labkit::RehearsedStep& step :
       labkit::rehearse(relax, [&] { solve(solver, request); })) {
    if (!step.is_copy) {
      ++plan.passes;
      if (step.call != last_launch) ++plan.launches;
      last_launch = step.call;
    }
    if (step.to == request.plate || (step.to == step.from && !step.is_copy)) {
      plan.leads_to_result = false;
    }
    if (const auto source = passes_in.find(step.from); source != passes_in.end()) {
      passes_in[step.to] = source->second + (step.is_copy ? 0 : 1);
    } else {
      passes_in.erase(step.to);
    }
  }
  plan.leads_to_result = plan.leads_to_result && passes_in[request.result] == request.passes;
  return plan;
}

// The request with the most launches, the first with a wrong number of passes, and the first whose
// passes go astray. A solver that is still far over the limit on launches is spared the rest.
static PassCounts hardest_passes(const Solver& solver, const unsigned* plate, unsigned* result) {
  int most_launches = -1;
  int busiest = 0, miscounted = 0, astray = 0;
  for (int passes = kLeastPasses; passes <= kMostPasses; ++passes) {
    const Plan plan = plan_for(solver, {plate, result, passes});
    if (plan.passes != passes) {
      if (miscounted == 0) miscounted = passes;
    } else if (!plan.leads_to_result && astray == 0) {
      astray = passes;
    }
    if (plan.launches > most_launches) {
      most_launches = plan.launches;
      busiest = passes;
    }
    if (most_launches > 2 * kMostLaunches) break;
  }
  std::set<int> chosen{busiest, miscounted, astray};
  chosen.erase(0);
  return {chosen.begin(), chosen.end()};
}
