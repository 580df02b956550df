#pragma once

#include <cstddef>
#include <numbers>
#include <utility>

#include "core/host_device.h"

namespace corral {

/// Complex arithmetic and short transforms on single floats. Calls find these functions by their arguments.
namespace scalar {

using Real = float;
CORRAL_INLINE Real constant(float value) { return value; }
#include "backend/complex.inc.h"
// The transforms build on the arithmetic.
#include "backend/butterflies.inc.h"

}  // namespace scalar

using scalar::Complex;

}  // namespace corral
