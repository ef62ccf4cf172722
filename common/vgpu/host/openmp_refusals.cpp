// The parts of OpenMP that are refused by name when a program reaches them.

#include <string>

#include "vgpu/host/interpose.hpp"
#include "vgpu/host/threads.hpp"

namespace overlap::vgpu::host {
namespace {

[[noreturn]] void refuse_openmp(const std::string& name) {
  const ReplacedCall call;
  stop_here(FaultKind::unsupported,
            "OpenMP's " + name + " is not supported. Run this program on a real GPU.");
}

}  // namespace

#define OVERLAP_REFUSES(name) \
  OVERLAP_REPLACES void name() { refuse_openmp(#name); }

OVERLAP_REFUSES(GOMP_taskloop)
OVERLAP_REFUSES(GOMP_taskloop_ull)
OVERLAP_REFUSES(GOMP_taskwait_depend)
OVERLAP_REFUSES(GOMP_taskgroup_reduction_register)
OVERLAP_REFUSES(GOMP_taskgroup_reduction_unregister)
OVERLAP_REFUSES(GOMP_task_reduction_remap)
OVERLAP_REFUSES(GOMP_parallel_reductions)
OVERLAP_REFUSES(GOMP_loop_start)
OVERLAP_REFUSES(GOMP_loop_doacross_static_start)
OVERLAP_REFUSES(GOMP_doacross_post)
OVERLAP_REFUSES(GOMP_doacross_wait)
OVERLAP_REFUSES(GOMP_cancel)
OVERLAP_REFUSES(GOMP_cancellation_point)
OVERLAP_REFUSES(GOMP_barrier_cancel)
OVERLAP_REFUSES(GOMP_loop_end_cancel)
OVERLAP_REFUSES(GOMP_target_ext)
OVERLAP_REFUSES(GOMP_teams_reg)
OVERLAP_REFUSES(omp_init_nest_lock)
OVERLAP_REFUSES(omp_destroy_nest_lock)
OVERLAP_REFUSES(omp_set_nest_lock)
OVERLAP_REFUSES(omp_unset_nest_lock)
OVERLAP_REFUSES(omp_test_nest_lock)
OVERLAP_REFUSES(omp_set_schedule)

}  // namespace overlap::vgpu::host
