#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "backend/devices.h"
#include "core/xmipp_program.h"

namespace corral {

/// `names` are in the order of the enumeration, and the flag's declaration has admitted no others.
template <typename Choice>
Choice choice_named(const std::string& name, std::span<const std::string_view> names) {
    return static_cast<Choice>(std::ranges::find(names, name) - names.begin());
}

/// A program that runs on either backend, and so has --backend, --dev and --thr.
class BackendProgram : public XmippProgram {
protected:
    explicit BackendProgram(BackendKind default_backend = BackendKind::automatic) : default_(default_backend) {}

    /// For defineParams(). --dev is the last flag that it declares, so that an `alias` line may follow.
    void defineDeviceParams();
    /// For readParams(). It also sets the number of OpenMP threads.
    void readDeviceParams();

    /// The first call starts to open the devices in the background, so make it the first thing in run().
    const Devices& devices();
    const DeviceRequest& deviceRequest() const { return request_; }

    /// Before readDeviceParams(), for one of several ranks: it then takes only its share of the GPUs and cores.
    void shareMachine(const Neighbours& neighbours) { request_.neighbours = neighbours; }

private:
    BackendKind default_;
    DeviceRequest request_;
    std::optional<Devices> devices_;
};

}  // namespace corral
