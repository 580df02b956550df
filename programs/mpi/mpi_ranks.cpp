#include "programs/mpi/mpi_ranks.h"

#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>
#include <sched.h>

#include <cstdio>
#include <cstdlib>

namespace corral {
namespace {

/// MPI counts in ints.
template <typename T, typename Call>
void in_pieces(std::span<T> values, const Call& call) {
    constexpr size_t most = (size_t{1} << 28U) / sizeof(T);
    for (size_t first = 0; first < values.size(); first += most)
        call(&values[first], static_cast<int>(std::min(most, values.size() - first)));
}

template <typename T>
void reduce(std::span<T> values, MPI_Datatype type, MPI_Op operation) {
    in_pieces(values,
              [&](T* piece, int count) { MPI_Allreduce(MPI_IN_PLACE, piece, count, type, operation, MPI_COMM_WORLD); });
}

int first_allowed_core() {
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    int core = 0;
    while (core < CPU_SETSIZE - 1 && !CPU_ISSET(core, &allowed)) ++core;
    return core;
}

Neighbours find_neighbours() {
    MPI_Comm node{};
    MPI_Comm same_cores{};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_split(node, first_allowed_core(), 0, &same_cores);
    Neighbours neighbours;
    MPI_Comm_rank(node, &neighbours.place);
    MPI_Comm_size(node, &neighbours.on_node);
    MPI_Comm_size(same_cores, &neighbours.on_same_cores);
    MPI_Comm_free(&same_cores);
    MPI_Comm_free(&node);
    return neighbours;
}

}  // namespace

MpiRanks::MpiRanks(int& argc, char**& argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &index_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
    neighbours_ = find_neighbours();
}

void MpiRanks::exit(int status) const {
    std::fflush(nullptr);
    if (status != EXIT_SUCCESS && count_ > 1) MPI_Abort(MPI_COMM_WORLD, status);
    MPI_Finalize();
    std::_Exit(status);
}

void MpiRanks::broadcast(std::span<std::byte> bytes, size_t from) const {
    in_pieces(bytes, [&](std::byte* piece, int count) {
        MPI_Bcast(piece, count, MPI_BYTE, static_cast<int>(from), MPI_COMM_WORLD);
    });
}

void MpiRanks::add(std::span<double> values) const { reduce(values, MPI_DOUBLE, MPI_SUM); }
void MpiRanks::add(std::span<uint32_t> values) const { reduce(values, MPI_UINT32_T, MPI_SUM); }
void MpiRanks::keep_highest(std::span<uint32_t> values) const { reduce(values, MPI_UINT32_T, MPI_MAX); }

}  // namespace corral
