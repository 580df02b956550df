#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.h"

namespace corral {

enum class BackendKind { automatic, cpu, cuda };

/// The processes of one job that run on this machine, this one included.
struct Neighbours {
    int place = 0;
    int on_node = 1;
    int on_same_cores = 1;
};

struct DeviceRequest {
    /// `automatic` means CUDA if GPUs are named or one is present.
    BackendKind kind = BackendKind::automatic;
    std::vector<int> gpus;  ///< if empty, the first, or all for one of several ranks; repeats get a queue each
    int threads = 0;        ///< below 1: every core
    std::optional<Neighbours> neighbours = {};  ///< for one of several ranks
};

/// Positions among the `count` visible GPUs. Numbers that cannot be positions, but are all listed in
/// `visible_devices` (the value of CUDA_VISIBLE_DEVICES), are the cards' own numbers, as some protocols pass them.
std::vector<int> visible_positions(const std::vector<int>& gpus, int count, std::string_view visible_devices);

/// Deals a machine's GPUs out to its ranks. If there are more ranks than GPUs, they take turns at sharing one.
std::vector<int> gpus_of_rank(const std::vector<int>& gpus, const Neighbours& neighbours);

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
