#include "backend/devices.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "backend/selection.h"
#include "core/progress_bar.h"
#include "core/text.h"

namespace corral {
namespace {

std::vector<std::unique_ptr<Backend>> open_devices(const DeviceRequest& request) {
    std::vector<std::unique_ptr<Backend>> devices;
    if (request.kind == BackendKind::cpu ||
        (request.kind == BackendKind::automatic && request.gpus.empty() && gpu_count() == 0)) {
        devices.push_back(open_cpu(request.threads));
        return devices;
    }
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    std::vector<int> gpus = request.gpus;
    if (gpus.empty()) {
        gpus.resize(request.neighbours ? std::max(gpu_count(), 1) : 1);
        std::iota(gpus.begin(), gpus.end(), 0);
    }
    gpus = visible_positions(gpus, gpu_count(), visible ? visible : "");
    std::vector<std::future<std::unique_ptr<Backend>>> opening;
    for (const int position : gpus_of_rank(gpus, request.neighbours.value_or(Neighbours{})))
        opening.push_back(std::async(std::launch::async, open_gpu, position));
    for (auto& gpu : opening) devices.push_back(gpu.get());
    return devices;
}

}  // namespace

std::vector<int> visible_positions(const std::vector<int>& gpus, int count, std::string_view visible_devices) {
    if (std::all_of(gpus.begin(), gpus.end(), [&](int gpu) { return gpu < count; })) return gpus;
    const std::vector<std::string_view> cards = split(visible_devices, ", ");
    std::vector<int> positions;
    for (const int gpu : gpus) {
        const auto card = std::find(cards.begin(), cards.end(), std::to_string(gpu));
        if (card == cards.end()) return gpus;
        positions.push_back(static_cast<int>(card - cards.begin()));
    }
    return positions;
}

std::vector<int> gpus_of_rank(const std::vector<int>& gpus, const Neighbours& neighbours) {
    std::vector<int> own;
    for (size_t i = neighbours.place % gpus.size(); i < gpus.size(); i += neighbours.on_node) own.push_back(gpus[i]);
    return own;
}

Devices::Devices(const DeviceRequest& request)
    : opened_(std::async(std::launch::async, [request, stopwatch = Stopwatch()] {
          return Opened{open_devices(request), stopwatch.seconds()};
      })) {}

std::vector<Backend*> Devices::all() const {
    std::vector<Backend*> devices;
    for (const auto& device : opened_.get().devices) devices.push_back(device.get());
    return devices;
}

std::string Devices::names() const {
    std::vector<std::string> names;
    for (const Backend* device : all()) names.push_back(device->name());
    return joined(names);
}

}  // namespace corral
