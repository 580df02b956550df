#include "programs/correlation.h"

int main(int argc, char** argv) { corral::ProgCorrelation(corral::BackendKind::automatic).runAndExit(argc, argv); }
