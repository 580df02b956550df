#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/ctf.h"
#include "core/images_in_memory.h"
#include "simulation/molecule.h"

namespace corral::simulation {

struct Settings {
    Shape shape{64, 64};
    size_t particles = 100;
    size_t references = 50;
    /// The variance of a particle over that of its white noise, which is 1. Without it there is no noise.
    std::optional<double> snr = std::nullopt;
    double max_shift_fraction = 0.1;  ///< of the shorter side
    bool between_references = false;  ///< seen from anywhere; otherwise from exactly a reference's direction
    bool mirrors = false;             ///< about half the particles are flipped, and the gallery is one hemisphere
    bool ctf = false;                 ///< each particle has its own, astigmatic
    bool phase_flipped = false;
    float pixel_angstrom = 3;
    uint64_t seed = 1;
};

/// How the particles are written.
struct ParticleFiles {
    size_t rows = 0;  ///< the stacks repeat the particles until they hold this many; 0 writes each once
    size_t per_stack = SIZE_MAX;
    std::string extension = "mrcs";
};

/// A gallery of projections, and particles whose poses are known. It does not depend on the number of threads.
struct DataSet {
    explicit DataSet(const Settings& chosen);

    /// Whether a view that was found is within `degrees` and `pixels` of a particle's true one.
    bool is_correct(size_t particle, const View& found, double degrees, double pixels) const;

    /// Writes particles.xmd, particles.mrcs, gallery.xmd and gallery.mrcs into an existing folder.
    /// The particles' `itemId` and the references' `ref` count from 1.
    void write(const std::string& folder, ParticleFiles files = {}) const;

    Settings settings;
    Molecule molecule;
    ImagesInMemory references;
    std::vector<Direction> directions;  ///< of the references
    ImagesInMemory particles;
    std::vector<View> truth;
    std::vector<size_t> nearest_reference;  ///< for each particle
    std::vector<Ctf> ctfs;                  ///< for each particle, or none
};

}  // namespace corral::simulation
