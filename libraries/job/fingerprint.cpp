#include "job/fingerprint.h"

#include <sys/stat.h>

#include <cstring>
#include <unordered_set>

#include "alignment/scramble.h"
#include "io/file.h"

namespace corral::job {
namespace {

uint64_t digest_particles(const Inputs& inputs) {
    Digest digest;
    std::unordered_set<const io::Stack*> seen;
    for (size_t i = 0; i < inputs.particles.size(); ++i) {
        digest.add_all(inputs.particles.name(i));
        const io::Stack& stack = inputs.particles.stack(i);
        if (!seen.insert(&stack).second) continue;
        struct stat status {};
        if (stat(stack.path().c_str(), &status) != 0) io::throw_system_error(stack.path(), "read");
        digest.add(status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    }
    digest.add_all(inputs.ctfs);
    return digest.value();
}

uint64_t digest_references(const Inputs& inputs) {
    const io::ImageSet& references = inputs.references;
    Digest digest;
    digest.add_all(inputs.directions);
    std::vector<float> pixels(references.shape().pixels());
    for (size_t i = 0; i < references.size(); ++i) {
        references.read(i, {pixels.data(), references.shape()});
        digest.add_all(pixels);
    }
    return digest.value();
}

uint64_t digest_settings(const AlignmentOptions& options, const Backend& backend) {
    Digest digest;
    digest.add(uint64_t{options.keep_best}, options.mirror, options.rank_by_weight, backend.shares_host_memory());
    digest.add(options.max_shift_px.value_or(-1), options.mask_radius_px.value_or(-1),
               options.max_frequency.value_or(-1));
    digest.add(static_cast<int>(options.method));
    digest.add(options.ctf ? static_cast<int>(*options.ctf) : -1);
    return digest.value();
}

}  // namespace

void Digest::add_bytes(std::span<const std::byte> bytes) {
    for (size_t first = 0; first < bytes.size(); first += sizeof(uint64_t)) {
        uint64_t word = 0;
        std::memcpy(&word, &bytes[first], std::min(sizeof word, bytes.size() - first));
        value_ = alignment::scramble(value_ + word) + 1;
    }
}

Fingerprint fingerprint_of(const Inputs& inputs, const AlignmentOptions& options, const Backend& backend) {
    return {digest_particles(inputs), digest_references(inputs), digest_settings(options, backend)};
}

}  // namespace corral::job
