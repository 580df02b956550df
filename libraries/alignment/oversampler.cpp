#include "alignment/oversampler.h"

namespace corral::alignment {

Oversampler::Oversampler(const Crew& crew, Shape shape, int rings, float mask_radius)
    : shape_(shape), layout_(oversampled_layout(box_of(shape), rings)), mask_radius_(mask_radius) {
    const int half = box_of(shape) / 2;
    std::vector<float> inverse_taper;
    for (int offset = -half; offset <= half; ++offset)
        inverse_taper.push_back(1 / interpolation_taper(offset, layout_.period));
    inverse_tapers_ =
        crew.on_each_device([&](const Worker& worker) { return Buffer<float>(worker.queue(), inverse_taper); });
}

Oversampler::Job Oversampler::prepare(Worker& worker, Arena& arena, size_t count) const {
    BandTransform& transform = worker.transform(layout_);
    const ImagesView<float> apodised{arena.take<float>(count * shape_.pixels()), shape_, count};
    auto* scratch = arena.take<std::byte>(count * transform.scratch_bytes());
    return [this, apodised, scratch, &worker, &transform](const Batch& batch, Complex* spectra) {
        const float* centre = inverse_tapers_[worker.device_index()].data() + box_of(shape_) / 2;
        worker.run(Apodise{batch.count, batch.images, mask_radius_, centre, apodised.data});
        transform.run(apodised, scratch, spectra);
    };
}

}  // namespace corral::alignment
