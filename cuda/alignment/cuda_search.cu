#include "cuda/alignment/best_overlaps.cuh"
#include "cuda/alignment/cuda_search.h"
#include "cuda/alignment/projection.cuh"

namespace corral::cuda {
namespace {
using namespace alignment;

class TensorSearch final : public Search {
public:
    TensorSearch(CudaBackend& backend, const SearchModel& model, int references)
        : Search(backend, model, references),
          layout_{nullptr, model.shift_count(), model.components() / TiledFeatures::step_components},
          projection_(backend, model),
          best_overlaps_(backend, model) {}

    size_t feature_bytes() const override { return sizeof(uint4) * layout_.operands_per_particle(); }

    void score(Backend& queue, const SearchBatch& batch) const override {
        queue.zero(batch.keys, sizeof(uint32_t) * batch.count * tables().templates);
        projection_.run(batch, tables().shifts, features_of(batch), stream_of(queue));
        best_overlaps_.run(batch, tables(), features_of(batch), stream_of(queue));
    }

    void find_angles(Backend& queue, const SearchBatch& batch, const Pick* picks, int per_particle,
                     Candidate* candidates) const override {
        launch_step(FindAngles<TiledFeatures>{batch.count * per_particle, tables(), features_of(batch), picks,
                                              per_particle, candidates},
                    stream_of(queue));
    }

private:
    static cudaStream_t stream_of(Backend& queue) { return dynamic_cast<CudaBackend&>(queue).stream(); }

    TiledFeatures features_of(const SearchBatch& batch) const {
        return {reinterpret_cast<uint4*>(batch.features), layout_.shifts, layout_.steps};
    }

    TiledFeatures layout_;
    Projection projection_;
    BestOverlaps best_overlaps_;
};

}  // namespace

std::unique_ptr<Search> prepare_tensor_search(CudaBackend& backend, const SearchModel& model, int references) {
    return std::make_unique<TensorSearch>(backend, model, references);
}

}  // namespace corral::cuda
