#include "alignment/gallery.h"

#include <fmt/core.h>

#include "alignment/oversampler.h"
#include "core/error.h"

namespace corral::alignment {

Gallery::Gallery(Crew& crew, const ImageSource& usable, const Band& band, const Harmonics& harmonics, float mask_radius)
    : band_(band), harmonics_(harmonics), shape_(usable.shape()) {
    const Oversampler oversampler(crew, shape_, band.rings(), mask_radius);
    layout_ = oversampler.layout();
    const size_t pixels = usable.size() * shape_.pixels();
    const size_t frequencies = usable.size() * layout_.size();
    devices_ = crew.on_each_device([&](const Worker& worker) {
        Backend& queue = worker.queue();
        const size_t needed = pixels * sizeof(float) + frequencies * sizeof(Complex);
        if (const size_t free = queue.free_bytes(); needed > free)
            throw OutOfDeviceMemory(fmt::format("{} references of {} px need {} MiB on {}, which has {} MiB to spare",
                                                usable.size(), to_string(shape_), (needed >> 20U) + 1, queue.name(),
                                                free >> 20U));
        return OnDevice{{queue, band}, {queue, pixels}, {queue, frequencies}};
    });

    const auto task = [&](Worker& worker, Arena& arena, size_t count) -> Crew::Job {
        return [&, oversample = oversampler.prepare(worker, arena, count)](const Batch& batch) {
            worker.queue().copy(images(worker).image(batch.first), batch.images.data,
                                batch.images.size() * sizeof(float));
            oversample(cleaned(worker, batch, Subject::references), spectra(worker).of(batch.first));
        };
    };
    crew.run_on_every_device({usable}, task, mask_radius);
}

}  // namespace corral::alignment
