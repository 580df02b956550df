#pragma once

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "data/hw.h"

class CPU : public HW {
public:
    CPU(unsigned cores = 1) : HW(cores) {}

    static unsigned findCores() { return std::max(1U, std::thread::hardware_concurrency()); }

    void synch() const override {}
    void synchAll() const override {}
    void updateMemoryInfo() override {
        const size_t page = sysconf(_SC_PAGESIZE);
        recordMemory(page * sysconf(_SC_AVPHYS_PAGES), page * sysconf(_SC_PHYS_PAGES));
    }
    void lockMemory(const void* /*memory*/, size_t /*bytes*/) override {}
    void unlockMemory(const void* /*memory*/) override {}
    bool isMemoryLocked(const void* /*memory*/) override { return false; }
};
