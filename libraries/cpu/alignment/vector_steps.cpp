// The shared steps, compiled for each instruction set and left to the compiler's vectoriser.
#include "cpu/alignment/serial_team.h"
#include "cpu/alignment/vector_kernels.h"
#include "cpu/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/alignment/vector_steps.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace corral::cpu::HWY_NAMESPACE {

template <typename Step>
HWY_FLATTEN HWY_NOINLINE void run_flattened(const Step& step) {
    run_serially(step);
}

void run_any_step(const alignment::Step& step) {
    std::visit([](const auto& chosen) { run_flattened(chosen); }, step);
}

}  // namespace corral::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace corral::cpu {

HWY_EXPORT(run_any_step);

void run_step(const alignment::Step& step) { HWY_DYNAMIC_DISPATCH(run_any_step)(step); }

}  // namespace corral::cpu
#endif
