#pragma once

#include "backend/alignment/kernels.h"
#include "cpu/cpu_backend.h"

namespace corral::cpu {

std::unique_ptr<alignment::BandTransform> plan_band_transform(CpuBackend& backend, Shape shape,
                                                              alignment::SpectrumLayout layout);

}  // namespace corral::cpu
