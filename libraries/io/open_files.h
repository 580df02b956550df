#pragma once

#include <functional>
#include <memory>

namespace corral::io {

/// A file that is kept open while it is among those used most recently, and opened again when needed. This bounds
/// the descriptors of the whole process, whatever the number of stacks. Several threads may use it at once.
class KeptOpen {
public:
    using Handle = std::shared_ptr<const void>;

    explicit KeptOpen(std::function<Handle()> open) : open_(std::move(open)) {}
    KeptOpen(const KeptOpen&) = delete;
    KeptOpen& operator=(const KeptOpen&) = delete;
    ~KeptOpen();

    /// What `open` returned; it stays open for as long as the caller holds it.
    template <typename T>
    std::shared_ptr<const T> get() const {
        return std::static_pointer_cast<const T>(handle());
    }

private:
    Handle handle() const;

    std::function<Handle()> open_;
};

}  // namespace corral::io
