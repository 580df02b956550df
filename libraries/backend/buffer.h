#pragma once

#include <cassert>
#include <span>
#include <vector>

#include "backend/backend.h"

namespace corral {

/// Uninitialised memory of a backend, with one owner.
template <typename T>
class Buffer {
public:
    Buffer() = default;
    Buffer(Backend& backend, size_t size, Memory memory = Memory::device)
        : data_(static_cast<T*>(backend.allocate(size * sizeof(T), memory)), Release{&backend, memory}), size_(size) {}
    Buffer(Backend& backend, std::span<const T> values) : Buffer(backend, values.size()) { upload(values); }

    T* data() const { return data_.get(); }
    size_t size() const { return data_ ? size_ : 0; }
    size_t bytes() const { return size() * sizeof(T); }

    void zero() { backend().zero(data(), bytes()); }

    /// Fills the start of the buffer. Ordinary host memory may be reused at once; staging memory after wait().
    void upload(std::span<const T> values) {
        assert(values.size() <= size());
        backend().copy(data(), values.data(), values.size_bytes());
    }

    /// The first `count` values, once the queue has finished.
    std::vector<T> download(size_t count) const {
        assert(count <= size());
        std::vector<T> values(count);
        backend().copy(values.data(), data(), count * sizeof(T));
        backend().wait();
        return values;
    }
    std::vector<T> download() const { return download(size()); }

private:
    struct Release {
        Backend* backend = nullptr;
        Memory memory = Memory::device;
        void operator()(T* data) const noexcept { backend->release(data, memory); }
    };

    Backend& backend() const { return *data_.get_deleter().backend; }

    std::unique_ptr<T, Release> data_{nullptr, Release{}};
    size_t size_ = 0;
};

}  // namespace corral
