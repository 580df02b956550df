#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "core/error.h"

namespace corral::fuzz {

/// Each target defines it. It may refuse the bytes with InputError; anything else that goes wrong is a finding.
void try_input(std::string_view bytes);

inline void require(bool condition) {
    if (!condition) std::abort();
}

}  // namespace corral::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one file.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        corral::fuzz::try_input({reinterpret_cast<const char*>(data), size});
    } catch (const corral::InputError& error) {
        corral::fuzz::require(*error.what() != '\0');
    }
    return 0;
}
