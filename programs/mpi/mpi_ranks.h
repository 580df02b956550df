#pragma once

#include "backend/devices.h"
#include "core/ranks.h"

namespace corral {

/// All the processes that mpirun or srun started. MPI's own errors end the job.
class MpiRanks final : public Ranks {
public:
    MpiRanks(int& argc, char**& argv);

    /// A status other than 0 ends the other ranks too, wherever they are waiting.
    [[noreturn]] void exit(int status) const;
    const Neighbours& neighbours() const { return neighbours_; }

    size_t index() const override { return index_; }
    size_t count() const override { return count_; }
    void broadcast(std::span<std::byte> bytes, size_t from) const override;
    void add(std::span<double> values) const override;
    void add(std::span<uint32_t> values) const override;
    void keep_highest(std::span<uint32_t> values) const override;

private:
    int index_ = 0;
    int count_ = 1;
    Neighbours neighbours_;
};

}  // namespace corral
