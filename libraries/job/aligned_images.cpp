#include "job/aligned_images.h"

#include <algorithm>

#include "backend/buffer.h"
#include "backend/image_operations.h"
#include "core/parallel.h"

namespace corral::job {

void write_aligned_images(Backend& backend, const ImageSource& particles, const Alignment& alignment,
                          io::StackWriter& stack) {
    constexpr size_t batch_pixels = size_t{4} << 20;
    constexpr size_t images_per_read = 8;
    const Shape shape = particles.shape();
    const size_t batch = std::clamp<size_t>(batch_pixels / shape.pixels(), 1, particles.size());
    const Buffer<float> host(backend, batch * shape.pixels(), Memory::staging);
    Buffer<float> original(backend, host.size());
    const Buffer<float> moved(backend, host.size());
    Buffer<Transform> transforms(backend, batch);

    for (size_t first = 0; first < particles.size(); first += batch) {
        const ImagesView<float> images{host.data(), shape, std::min(batch, particles.size() - first)};
        parallel_ranges(images.count, images_per_read,
                        [&](size_t from, size_t to) { particles.read(first + from, images.slice(from, to - from)); });
        std::vector<Transform> aligning(images.count);
        for (size_t i = 0; i < images.count; ++i) {
            aligning[i] = aligning_transform(alignment.of(first + i).front().pose);
            if (!alignment.is_usable(first + i)) std::fill_n(images.image(i), shape.pixels(), 0.0F);
        }
        original.upload({images.data, images.size()});
        transforms.upload(aligning);
        apply_transform(backend, {original.data(), shape, images.count}, transforms.data(), Edges::zero,
                        {moved.data(), shape, images.count});
        backend.copy(images.data, moved.data(), images.size() * sizeof(float));
        backend.wait();
        stack.append(images);
    }
}

}  // namespace corral::job
