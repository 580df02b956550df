#pragma once

#include <optional>

#include "backend/devices.h"
#include "core/xmipp_program.h"

namespace corral {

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
