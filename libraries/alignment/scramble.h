#pragma once

#include <cstdint>

namespace corral::alignment {

/// A one-to-one hash (SplitMix64's finaliser). std::hash leaves integers as they are, and may differ between builds.
constexpr uint64_t scramble(uint64_t value) {
    value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31U);
}

}  // namespace corral::alignment
