#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace corral {

/// The processes that share one job; as it stands, a process on its own. All of them must make the same calls in the
/// same order, from their main threads, and all receive the result.
class Ranks {
public:
    static const Ranks& alone() {
        static const Ranks ranks;
        return ranks;
    }

    Ranks() = default;
    Ranks(const Ranks&) = delete;
    Ranks& operator=(const Ranks&) = delete;
    virtual ~Ranks() = default;

    virtual size_t index() const { return 0; }
    virtual size_t count() const { return 1; }
    virtual void broadcast(std::span<std::byte> /*bytes*/, size_t /*from*/) const {}
    virtual void add(std::span<double> /*values*/) const {}
    virtual void add(std::span<uint32_t> /*values*/) const {}
    virtual void keep_highest(std::span<uint32_t> /*values*/) const {}

    /// This rank's consecutive part of a list that all of them hold.
    template <typename T>
    std::span<T> share_of(std::span<T> all) const {
        const size_t first = all.size() * index() / count();
        return all.subspan(first, all.size() * (index() + 1) / count() - first);
    }

    /// Every rank's values, in the order of the ranks.
    template <typename T>
    std::vector<T> concatenate(std::span<const T> own) const {
        static_assert(std::is_trivially_copyable_v<T>);
        std::vector<double> sizes(count());
        sizes[index()] = static_cast<double>(own.size());
        add(sizes);
        std::vector<T> all;
        all.reserve(static_cast<size_t>(std::reduce(sizes.begin(), sizes.end())));
        for (size_t rank = 0; rank < count(); ++rank) {
            const size_t first = all.size();
            if (rank == index()) all.insert(all.end(), own.begin(), own.end());
            all.resize(first + static_cast<size_t>(sizes[rank]));
            broadcast(std::as_writable_bytes(std::span(all).subspan(first)), rank);
        }
        return all;
    }
};

}  // namespace corral
