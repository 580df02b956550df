#pragma once

#include <cstdint>
#include <span>

#include "alignment/aligner.h"
#include "job/inputs.h"

namespace corral::job {

/// A hash that is the same in every build, because checkpoints store it.
class Digest {
public:
    void add_bytes(std::span<const std::byte> bytes);
    template <typename Values>
    void add_all(const Values& values) {
        add_bytes(std::as_bytes(std::span(values)));
    }
    template <typename... Numbers>
    void add(Numbers... numbers) {
        (add_all(std::span(&numbers, 1)), ...);
    }

    uint64_t value() const { return value_; }

private:
    uint64_t value_ = 0;
};

/// Digests of everything that the matches depend on.
struct Fingerprint {
    uint64_t particles = 0;
    uint64_t references = 0;
    uint64_t settings = 0;
};

/// Tables and references count by their content. Stacks of particles, which may be terabytes, count by size and date.
Fingerprint fingerprint_of(const Inputs& inputs, const AlignmentOptions& options, const Backend& backend);

}  // namespace corral::job
