#pragma once

#include "alignment/band.h"
#include "alignment/crew.h"
#include "alignment/harmonics.h"

namespace corral::alignment {

/// The usable references, on every device.
class Gallery {
public:
    Gallery(Crew& crew, const ImageSource& usable, const Band& band, const Harmonics& harmonics, float mask_radius);

    int size() const { return static_cast<int>(harmonics_.usable.size()); }
    const Band& band() const { return band_; }
    const Harmonics& harmonics() const { return harmonics_; }

    BandView band(const Worker& worker, int rings) const { return on(worker).band.view(rings); }
    ImagesView<float> images(const Worker& worker) const {
        return {on(worker).images.data(), shape_, harmonics_.usable.size()};
    }
    SpectraView spectra(const Worker& worker) const { return {on(worker).spectra.data(), layout_}; }

private:
    struct OnDevice {
        DeviceBand band;
        Buffer<float> images;
        Buffer<Complex> spectra;
    };
    const OnDevice& on(const Worker& worker) const { return devices_[worker.device_index()]; }

    const Band& band_;
    const Harmonics& harmonics_;
    Shape shape_;
    SpectrumLayout layout_;
    std::vector<OnDevice> devices_;
};

}  // namespace corral::alignment
