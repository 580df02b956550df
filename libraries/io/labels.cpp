#include "io/labels.h"

#include <utility>

namespace corral::io {
namespace {

constexpr std::pair<std::string_view, std::string_view> old_labels[] = {
    {"rot", "angleRot"},
    {"tilt", "angleTilt"},
    {"psi", "anglePsi"},
    {"Xoff", "shiftX"},
    {"Yoff", "shiftY"},
    {"Zoff", "shiftZ"},
    {"Flip", "flip"},
    {"Ref", "ref"},
    {"Weight", "weight"},
    {"Scale", "scale"},
    {"class_count", "classCount"},
    {"sampling_rate", "samplingRate"},
    {"CTFModel", "ctfModel"},
    {"CTF_Sampling_rate", "ctfSamplingRate"},
    {"CTF_Defocus_U", "ctfDefocusU"},
    {"CTF_Defocus_V", "ctfDefocusV"},
    {"CTF_Defocus_angle", "ctfDefocusAngle"},
    {"CTF_Voltage", "ctfVoltage"},
    {"CTF_Spherical_aberration", "ctfSphericalAberration"},
    {"CTF_Q0", "ctfQ0"},
};

}  // namespace

std::string_view current_label(std::string_view label) {
    for (const auto& [old, current] : old_labels)
        if (label == old) return current;
    return label;
}

}  // namespace corral::io
