#pragma once

#include <array>
#include <limits>
#include <map>
#include <utility>

#include "alignment/aligner.h"
#include "backend/alignment/kernels.h"
#include "core/progress_bar.h"

namespace corral::alignment {

/// Hands out consecutive parts of one block of device memory. Without a block it only adds up their sizes.
class Arena {
public:
    explicit Arena(std::byte* block = nullptr) : block_(block) {}

    template <typename T>
    T* take(size_t count) {
        const size_t offset = std::exchange(used_, used_ + round_up<size_t>(count * sizeof(T), 256));
        return block_ != nullptr ? reinterpret_cast<T*>(block_ + offset) : nullptr;
    }
    size_t used() const { return used_; }

private:
    std::byte* block_;
    size_t used_ = 0;
};

enum class Activity { read, search, refine };
using ActivitySeconds = std::array<double, 3>;

/// One queue of a device, and the host thread's means to feed it.
class Worker {
public:
    Worker(const Backend& device, size_t device_index, Shape shape);

    size_t device_index() const { return device_index_; }
    Backend& queue() const { return *queue_; }
    Kernels& kernels() const { return *kernels_; }
    void run(const Step& step) const { kernels_->run(step); }
    BandTransform& transform(SpectrumLayout layout);

    template <typename T>
    void upload(T* to, const std::vector<T>& values) const {
        queue_->copy(to, values.data(), values.size() * sizeof(T));
    }
    template <typename T>
    std::vector<T> download(const T* from, size_t count) const {
        std::vector<T> values(count);
        queue_->wait();  // A copy to ordinary memory would otherwise wait inside the driver, and hold up other queues.
        queue_->copy(values.data(), from, count * sizeof(T));
        queue_->wait();
        return values;
    }

    void load(const ImageSource& source, size_t first, ImagesView<float> images);
    Arena arena(size_t bytes);

    void start_clock() { stopwatch_.lap(); }
    /// Waits for the queue, and counts the time since the last booking towards the activity.
    void book(Activity activity);
    ActivitySeconds take_bookings() { return std::exchange(booked_, {}); }

private:
    std::unique_ptr<Backend> queue_;
    std::unique_ptr<Kernels> kernels_;
    size_t device_index_;
    Shape shape_;
    std::map<std::pair<int, int>, std::unique_ptr<BandTransform>> transforms_;
    Buffer<float> staging_;
    Buffer<std::byte> block_;
    Stopwatch stopwatch_;
    ActivitySeconds booked_{};
};

/// Consecutive images of a source on a device, in standard form.
struct Batch {
    size_t first = 0;
    size_t count = 0;
    ImagesView<float> images;
    float* spare = nullptr;  ///< as large as the images; cleaned() uses it
    Levels* levels = nullptr;
    CtfTerms* ctfs = nullptr;  ///< null if the images have none
};

enum class Subject { particles, references };

/// The batch as it is matched: see Clean. Correlations and averages use the images as they came.
Batch cleaned(const Worker& worker, const Batch& batch, Subject subject);

/// The workers of all devices. Each reads, uploads and processes whole batches, so those overlap between workers.
class Crew {
public:
    using Job = std::function<void(const Batch&)>;
    /// Takes from the arena what `count` images need, and returns the work to do with it. It must do nothing else,
    /// because it is also called to find out how many images fit.
    using Task = std::function<Job(Worker&, Arena&, size_t count)>;

    Crew(const std::vector<Backend*>& devices, Shape shape);

    /// One value for each device, made from a worker of that device and complete on return.
    template <typename Make>
    auto on_each_device(const Make& make) const {
        std::vector<decltype(make(*workers_.front()))> values;
        for (const auto& worker : workers_) {
            if (worker->device_index() != values.size()) continue;
            values.push_back(make(*worker));
            worker->queue().wait();
        }
        return values;
    }

    static constexpr double forever = std::numeric_limits<double>::infinity();

    /// Runs the task over the images, in batches and in no particular order. Throws the first failure. Once the
    /// seconds are up it starts no more batches, so those that it has done make up the start of the source.
    void run(const Particles& source, const Task& task, double seconds = forever) {
        share_out(source, task, no_mask, false, seconds);
    }
    /// The same, but each device sees every image.
    void run_on_every_device(const Particles& source, const Task& task, float mask_radius) {
        share_out(source, task, mask_radius, true, forever);
    }

    /// How the workers' time has divided since the last call, as fractions.
    ActivitySeconds take_time_shares();

private:
    void share_out(const Particles& source, const Task& task, float mask_radius, bool on_every_device, double seconds);

    std::vector<std::unique_ptr<Worker>> workers_;
    std::vector<size_t> scratch_bytes_;  ///< for each worker of a device; settled once the references are in place
};

}  // namespace corral::alignment
