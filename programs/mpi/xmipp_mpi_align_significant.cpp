#include "programs/align_significant.h"
#include "programs/mpi/mpi_ranks.h"

int main(int argc, char** argv) {
    const corral::MpiRanks ranks(argc, argv);
    corral::ProgAlignSignificant program(corral::BackendKind::automatic);
    program.join(ranks, ranks.neighbours());
    ranks.exit(program.tryRun({argv, argv + argc}));
}
