#pragma once

#include "alignment/crew.h"

namespace corral::alignment {

/// Makes spectra that can be interpolated anywhere in the first `rings` rings.
class Oversampler {
public:
    using Job = std::function<void(const Batch&, Complex* spectra)>;

    Oversampler(const Crew& crew, Shape shape, int rings, float mask_radius);

    SpectrumLayout layout() const { return layout_; }
    /// For use in a Crew::Task.
    Job prepare(Worker& worker, Arena& arena, size_t count) const;

private:
    Shape shape_;
    SpectrumLayout layout_;
    float mask_radius_;
    std::vector<Buffer<float>> inverse_tapers_;
};

}  // namespace corral::alignment
