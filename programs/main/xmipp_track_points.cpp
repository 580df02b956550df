#include "programs/track_points.h"

int main(int argc, char** argv) { corral::ProgTrackPoints().runAndExit(argc, argv); }
