#pragma once

#include "cuda_xmipp_utils.h"
#include "data/hw.h"

/// One GPU and a stream on it. Call set() before anything else.
class GPU : public HW {
public:
    /// `stream` is only a label: each object gets a stream of its own.
    explicit GPU(int device = 0, int stream = 0) : HW(1), device_(device), stream_id_(stream) {}

    static int getDeviceCount();
    static void setDevice(int device);

    void set() override;
    bool isSet() const { return stream_.ptr != nullptr; }
    int device() const { return device_; }
    int streamId() const { return stream_id_; }
    /// Points to a cudaStream_t.
    void* stream() const { return handle().ptr; }
    const myStreamHandle& handle() const;

    void synch() const override;
    void synchAll() const override;
    void updateMemoryInfo() override;

    static void pinMemory(const void* memory, size_t bytes, unsigned flags = 0);
    static void unpinMemory(const void* memory);
    static bool isMemoryPinned(const void* memory);
    void lockMemory(const void* memory, size_t bytes) override { pinMemory(memory, bytes); }
    void unlockMemory(const void* memory) override { unpinMemory(memory); }
    bool isMemoryLocked(const void* memory) override { return isMemoryPinned(memory); }

private:
    int device_;
    int stream_id_;
    myStreamHandle stream_;
};
