#pragma once

#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.h"

namespace corral {

enum class BackendKind { automatic, cpu, cuda };

struct DeviceRequest {
    /// `automatic` means CUDA if GPUs are named or one is present.
    BackendKind kind = BackendKind::automatic;
    std::vector<int> gpus;  ///< the first if empty; repeats get a queue each
    int threads = 0;        ///< below 1: every core
};

/// Positions among the `count` visible GPUs. Numbers that cannot be positions, but are all listed in
/// `visible_devices` (the value of CUDA_VISIBLE_DEVICES), are the cards' own numbers, as some protocols pass them.
std::vector<int> visible_positions(const std::vector<int>& gpus, int count, std::string_view visible_devices);

/// Opens devices on a background thread, so that files can be read while the GPUs start.
class Devices {
public:
    explicit Devices(const DeviceRequest& request);

    /// These wait until the devices are open, and throw DeviceError if that failed. Any thread may call them.
    std::vector<Backend*> all() const;
    Backend& first() const { return *all().front(); }
    /// For people, such as "NVIDIA H100, NVIDIA H100".
    std::string names() const;
    double seconds_to_open() const { return opened_.get().seconds; }

private:
    struct Opened {
        std::vector<std::unique_ptr<Backend>> devices;
        double seconds = 0;
    };

    std::shared_future<Opened> opened_;
};

}  // namespace corral
