#pragma once

#include <vector>

#include "backend/alignment/kernels.h"

namespace corral::cpu {

/// A SearchModel, laid out for vector registers.
struct PackedSearch {
    /// Templates lie side by side in blocks of the widest register.
    static constexpr int block = 16;

    /// The points of one kx, or the shifts of one y, or the components of one order.
    struct Run {
        int begin;
        int end;
    };

    int components = 0;
    int templates = 0;
    int quarter_angles = 0;
    int even_orders = 0;
    std::vector<Run> orders;          ///< the first has order 0
    std::vector<float> coefficients;  ///< [block][component][re, im][template]
    std::vector<float> harmonics;     ///< [order][angle in the first quarter turn][cos, sin]
    std::vector<float> penalties;

    std::vector<Run> columns;
    std::vector<int> column_points;  ///< positions in the band, column after column
    std::vector<float> basis;        ///< [point, as in column_points][component][re, im]
    std::vector<Run> shift_rows;
    std::vector<Complex> row_phases;     ///< [shift row][point, as in column_points]
    std::vector<Complex> column_phases;  ///< [shift][column]

    int shifts() const { return static_cast<int>(penalties.size()); }
};

// These run the code for the best instruction set that the processor has.

void run_step(const alignment::Step& step);
/// `features` receives [shift][component][re, im].
void project_particle(const PackedSearch& search, const Complex* values, float scale, float* features);
void score_particle(const PackedSearch& search, const float* features, float inverse_power, uint32_t* keys);

}  // namespace corral::cpu
