#pragma once

#include <cstddef>

/// What a transform runs on: a CPU or a GPU.
class HW {
public:
    explicit HW(unsigned parallelUnits) : parallel_units_(parallelUnits) {}
    virtual ~HW() = default;

    unsigned noOfParallUnits() const { return parallel_units_; }

    /// Readies the hardware for use by the calling thread.
    virtual void set() { updateMemoryInfo(); }
    /// Waits for this object's queued work, or for all that is on its device.
    virtual void synch() const = 0;
    virtual void synchAll() const = 0;

    virtual void updateMemoryInfo() = 0;
    /// As of the last set() or updateMemoryInfo().
    size_t lastFreeBytes() const { return free_bytes_; }
    size_t totalBytes() const { return total_bytes_; }
    size_t lastUsedBytes() const { return total_bytes_ - free_bytes_; }

    /// A GPU copies locked host memory at full speed. On a CPU these do nothing.
    virtual void lockMemory(const void* memory, size_t bytes) = 0;
    virtual void unlockMemory(const void* memory) = 0;
    virtual bool isMemoryLocked(const void* memory) = 0;

protected:
    void recordMemory(size_t free_bytes, size_t total_bytes) {
        free_bytes_ = free_bytes;
        total_bytes_ = total_bytes;
    }

private:
    unsigned parallel_units_;
    size_t free_bytes_ = 0;
    size_t total_bytes_ = 0;
};
