#pragma once

#include "cpu/alignment/vector_kernels.h"

namespace corral::cpu {

class CpuSearch final : public alignment::Search {
public:
    CpuSearch(Backend& backend, const alignment::SearchModel& model, int references);

    size_t feature_bytes() const override;
    void score(Backend& queue, const alignment::SearchBatch& batch) const override;
    void find_angles(Backend& queue, const alignment::SearchBatch& batch, const alignment::Pick* picks,
                     int per_particle, alignment::Candidate* candidates) const override;

private:
    PackedSearch packed_;
};

}  // namespace corral::cpu
