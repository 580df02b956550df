#include "core/parallel.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

namespace corral {

void parallel_ranges(size_t count, size_t grain, const std::function<void(size_t first, size_t last)>& body,
                     int threads) {
    std::atomic<size_t> next = 0;
    std::mutex mutex;
    size_t failed_at = count;
    std::exception_ptr failure;
#pragma omp parallel if (count > grain) num_threads(threads > 0 ? threads : omp_get_max_threads())
    for (size_t first = next.fetch_add(grain); first < count; first = next.fetch_add(grain)) {
        try {
            body(first, std::min(count, first + grain));
        } catch (...) {
            next = count;
            const std::scoped_lock lock(mutex);
            if (first < failed_at) {
                failed_at = first;
                failure = std::current_exception();
            }
        }
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace corral
