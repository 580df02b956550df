#include "programs/convolve.h"

int main(int argc, char** argv) { corral::ProgConvolve().runAndExit(argc, argv); }
