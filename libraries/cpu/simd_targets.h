#pragma once

// Comes before Highway's headers. Processors without AVX2 are rare enough to take the scalar code, and the two
// targets in between would double the time to compile.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
