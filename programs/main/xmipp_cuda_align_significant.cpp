#include "programs/align_significant.h"

int main(int argc, char** argv) { corral::ProgAlignSignificant(corral::BackendKind::cuda).runAndExit(argc, argv); }
