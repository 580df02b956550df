#include "alignment/crew.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/parallel.h"

namespace corral::alignment {
namespace {

/// Pinned memory is slow to allocate, and a piece of this size is still in the cache when the device fetches it.
constexpr size_t staged_pixels = 1U << 18U;

struct Prepared {
    Batch batch;
    ImagesView<float> raw;
    Crew::Job job;
};

Prepared prepare(Worker& worker, Arena& arena, const Particles& source, size_t count, const Crew::Task& task) {
    const Shape shape = source.images.shape();
    Prepared prepared;
    prepared.raw = {arena.take<float>(count * shape.pixels()), shape, count};
    prepared.batch = {.count = count,
                      .images = {arena.take<float>(count * shape.pixels()), shape, count},
                      .spare = prepared.raw.data,
                      .levels = arena.take<Levels>(count),
                      .ctfs = source.ctfs.empty() ? nullptr : arena.take<CtfTerms>(count)};
    prepared.job = task(worker, arena, count);
    return prepared;
}

void upload_ctfs(const Worker& worker, const Particles& source, const Batch& batch) {
    std::vector<CtfTerms> terms;
    terms.reserve(batch.count);
    for (const Ctf& ctf : source.ctfs.subspan(batch.first, batch.count))
        terms.push_back(ctf_terms(ctf, box_of(batch.images.shape)));
    worker.upload(batch.ctfs, terms);
}

}  // namespace

Worker::Worker(const Backend& device, size_t device_index, Shape shape)
    : queue_(device.another_queue()),
      kernels_(queue_->alignment_kernels()),
      device_index_(device_index),
      shape_(shape) {}

BandTransform& Worker::transform(SpectrumLayout layout) {
    auto& plan = transforms_[{layout.period, layout.reach}];
    if (!plan) plan = kernels_->plan_transform(shape_, layout);
    return *plan;
}

void Worker::load(const ImageSource& source, size_t first, ImagesView<float> images) {
    if (queue_->shares_host_memory()) return source.read(first, images);
    const size_t piece = std::max<size_t>(1, staged_pixels / shape_.pixels());
    if (staging_.size() == 0) staging_ = Buffer<float>(*queue_, 2 * piece * shape_.pixels(), Memory::staging);
    const ImagesView<float> halves{staging_.data(), shape_, 2 * piece};
    for (size_t done = 0; done < images.count; done += piece) {
        const auto half = halves.slice(done % (2 * piece), std::min(piece, images.count - done));
        source.read(first + done, half);
        queue_->wait();  // The other half has now been copied, and can take the next read.
        queue_->copy(images.image(done), half.data, half.size() * sizeof(float));
    }
}

Arena Worker::arena(size_t bytes) {
    if (block_.size() < bytes) {
        block_ = {};
        block_ = Buffer<std::byte>(*queue_, bytes);
    }
    return Arena(block_.data());
}

void Worker::book(Activity activity) {
    queue_->wait();
    booked_.at(static_cast<size_t>(activity)) += stopwatch_.lap();
}

Batch cleaned(const Worker& worker, const Batch& batch, Subject subject) {
    worker.run(Clean{batch.count, batch.images, subject == Subject::particles, batch.spare});
    Batch clean = batch;
    clean.images.data = std::exchange(clean.spare, nullptr);
    return clean;
}

Crew::Crew(const std::vector<Backend*>& devices, Shape shape) {
    for (size_t device = 0; device < devices.size(); ++device) {
        const int queues = devices[device]->alignment_kernels()->appetite().queues;
        for (int i = 0; i < queues; ++i) workers_.push_back(std::make_unique<Worker>(*devices[device], device, shape));
    }
}

ActivitySeconds Crew::take_time_shares() {
    ActivitySeconds shares{};
    for (const auto& worker : workers_)
        std::ranges::transform(shares, worker->take_bookings(), shares.begin(), std::plus{});
    const double total = std::reduce(shares.begin(), shares.end(), DBL_MIN);
    for (double& share : shares) share /= total;
    return shares;
}

void Crew::share_out(const Particles& source, const Task& task, float mask_radius, bool on_every_device,
                     double seconds) {
    const Stopwatch stopwatch;
    if (scratch_bytes_.empty())
        scratch_bytes_ = on_each_device([&](const Worker& worker) {
            return std::min(worker.kernels().appetite().scratch_bytes,
                            worker.queue().free_bytes() / 2 / workers_.size());
        });
    const size_t total = source.images.size();
    std::vector<std::atomic<size_t>> cursors(on_every_device ? scratch_bytes_.size() : 1);

    const auto work = [&](Worker& worker) {
        std::atomic<size_t>& next = cursors[on_every_device ? worker.device_index() : 0];
        Arena measure;
        prepare(worker, measure, source, 1, task);
        const size_t bytes = std::max(measure.used(), scratch_bytes_[worker.device_index()]);
        const size_t wanted =
            divide_rounding_up(worker.kernels().appetite().batch_pixels, source.images.shape().pixels());
        const size_t count = std::min({wanted, bytes / measure.used(), divide_rounding_up(total, workers_.size())});
        for (size_t first = next.fetch_add(count); first < total; first = next.fetch_add(count)) {
            worker.start_clock();
            Arena arena = worker.arena(bytes);
            auto [batch, raw, job] = prepare(worker, arena, source, std::min(count, total - first), task);
            batch.first = first;
            if (batch.ctfs != nullptr) upload_ctfs(worker, source, batch);
            worker.load(source.images, first, raw);
            worker.book(Activity::read);
            worker.run(Standardise{batch.count, raw, mask_radius, batch.images.data, batch.levels});
            job(batch);
            worker.queue().wait();
            if (stopwatch.seconds() > seconds) break;
        }
    };
    const auto work_or_stop_all = [&](size_t index, size_t /*end*/) {
        try {
            work(*workers_[index]);
        } catch (...) {
            for (auto& cursor : cursors) cursor = total;
            throw;
        }
    };
    parallel_ranges(workers_.size(), 1, work_or_stop_all, static_cast<int>(workers_.size()));
}

}  // namespace corral::alignment
