// The loops over a subset's pixels, for lanes that each take a column: a SIMD vector's on the CPU, a warp's on the GPU.
//
// There is no include guard. The CPU compiles this once for each instruction set, which a template cannot do. Include
// it in a namespace that sees corral::tracking (refinement.h) and has:
//
//   LANE_FUNCTION          the qualifiers of a function
//   Real, lanes            a float in each lane, with + - *, and their number
//   splat(f), lane_numbers()
//   load(p), load(p, step) p[lane] and p[lane * step]; the second only for the lanes below a third argument
//   lesser(a, b), greater(a, b)
//   first_lanes(v, n, w)   v in the first n lanes and w in the others
//   total(v), least(v), greatest(v)
//
// A Sampler, made from a patch, a level and a number of lanes, gives the pixels at offsets (x, y) from the patch's
// centre, less the level, by interpolate(). It is called for one row after another.

// A derivative from two neighbours on each side. Unlike the fourth-order (2/3, 1/12), these weights keep their accuracy
// on speckles of two or three pixels.
inline constexpr float near_slope = 0.75F;
inline constexpr float far_slope = 0.125F;

LANE_FUNCTION Real slope(const float* pixels, int step) {
    return splat(near_slope) * (load(pixels + step) - load(pixels - step)) -
           splat(far_slope) * (load(pixels + 2 * step) - load(pixels - 2 * step));
}

/// The weights of pixels -2 to 3 in the cubic through pixels 0 and 1 that has slope() at both.
LANE_FUNCTION std::array<Real, 6> cubic_weights(Real t) {
    const Real rest = splat(1) - t;
    const Real leaving = t * rest * rest;
    const Real arriving = t * t * rest;
    const Real blend = t + arriving - leaving;
    const Real near = splat(near_slope);
    const Real far = splat(far_slope);
    return {far * leaving,          splat(-near_slope) * leaving - far * arriving, splat(1) - blend + near * arriving,
            blend + near * leaving, splat(-near_slope) * arriving - far * leaving, far * arriving};
}

/// `taps(x, y)` gives each lane's 6 x 6 pixels.
template <typename Taps>
LANE_FUNCTION Real interpolate(const Taps& taps, const std::array<Real, 6>& across, const std::array<Real, 6>& down) {
    Real value = splat(0);
    for (int y = 0; y < 6; ++y) {
        Real line = across[0] * taps(0, y);
        for (int x = 1; x < 6; ++x) line = line + across[x] * taps(x, y);
        value = value + down[y] * line;
    }
    return value;
}

struct LaneMoments {
    Real sum;
    Real squares;

    LANE_FUNCTION static LaneMoments none() { return {splat(0), splat(0)}; }
    LANE_FUNCTION void add(Real value) {
        sum = sum + value;
        squares = squares + value * value;
    }
};

/// The sums down each column of some value times 1, y and y squared.
struct ColumnPowers {
    std::array<Real, 3> sums;

    LANE_FUNCTION static ColumnPowers none() { return {{splat(0), splat(0), splat(0)}}; }
    LANE_FUNCTION void add(Real value, Real y) {
        sums[0] = sums[0] + value;
        sums[1] = sums[1] + value * y;
        sums[2] = sums[2] + value * (y * y);
    }
};

/// Some columns of a patch, one for each lane.
struct Columns {
    int first;
    int count;

    LANE_FUNCTION static Columns from(int first, int half) { return {first, std::min(+lanes, half + 1 - first)}; }
    LANE_FUNCTION Real x() const { return splat(static_cast<float>(first)) + lane_numbers(); }
    LANE_FUNCTION float sum(Real values) const { return total(first_lanes(values, count, splat(0))); }
    LANE_FUNCTION void add_to(Moments<float>& moments, const LaneMoments& more) const {
        moments.sum += sum(more.sum);
        moments.squares += sum(more.squares);
    }
    /// Adds the sums of a value times 1, x and y.
    LANE_FUNCTION void add_to(float* three, const ColumnPowers& powers, Real x) const {
        three[0] += sum(powers.sums[0]);
        three[1] += sum(powers.sums[0] * x);
        three[2] += sum(powers.sums[1]);
    }
};

/// Values are taken less a `level` near their mean, so that single precision is enough whatever the brightness.
template <typename Sampler>
struct LaneSums {
    LANE_FUNCTION static Moments<float> moments(Patch patch, float level) {
        Moments<float> moments;
        for (int x = -patch.half; x <= patch.half; x += lanes) {
            LaneMoments column = LaneMoments::none();
            for (int y = -patch.half; y <= patch.half; ++y) column.add(load(patch.at(x, y)) - splat(level));
            Columns::from(x, patch.half).add_to(moments, column);
        }
        return moments;
    }

    LANE_FUNCTION static Moments<float> line_moments(const float* middle, int step, int half, float level) {
        Moments<float> moments;
        for (int i = -half; i <= half; i += lanes) {
            const Columns part = Columns::from(i, half);
            const Real values = load(middle + i * step, step, part.count) - splat(level);
            part.add_to(moments, {values, values * values});
        }
        return moments;
    }

    LANE_FUNCTION static Range range(Patch patch) {
        const Real centre = splat(*patch.centre);
        Real low = centre;
        Real high = centre;
        for (int x = -patch.half; x <= patch.half; x += lanes)
            for (int y = -patch.half; y <= patch.half; ++y) {
                const Real values = first_lanes(load(patch.at(x, y)), Columns::from(x, patch.half).count, centre);
                low = lesser(low, values);
                high = greater(high, values);
            }
        return {least(low), greatest(high)};
    }

    /// For `under` and its eight neighbours.
    LANE_FUNCTION static Neighbours<PairSums> neighbour_sums(Patch subset, float mean, Patch under, float level) {
        const int half = subset.half;
        Neighbours<PairSums> sums{};
        for (int x = -half; x <= half; x += lanes) {
            // The three rows of cells share all but two rows of pixels each.
            Neighbours<Real> products;
            for (Real& product : products) product = splat(0);
            std::array<LaneMoments, 3> shared{LaneMoments::none(), LaneMoments::none(), LaneMoments::none()};
            Real above = load(subset.at(x, -half)) - splat(mean);
            Real beside = load(subset.at(x, 1 - half)) - splat(mean);
            for (int y = 1 - half; y < half; ++y) {
                const Real below = load(subset.at(x, y + 1)) - splat(mean);
                for (int i = 0; i < 3; ++i) {
                    const Real value = load(under.at(x, y) + (i - 1)) - splat(level);
                    shared[i].add(value);
                    products[i] = products[i] + value * below;
                    products[3 + i] = products[3 + i] + value * beside;
                    products[6 + i] = products[6 + i] + value * above;
                }
                above = beside;
                beside = below;
            }
            const Columns columns = Columns::from(x, half);
            for (int j = 0; j < 3; ++j)
                for (int i = 0; i < 3; ++i) {
                    LaneMoments own = shared[i];
                    for (int extra = j; extra < j + 2; ++extra) {
                        const int y = extra < 2 ? extra - half - 1 : extra + half - 2;
                        const Real value = load(under.at(x, y) + (i - 1)) - splat(level);
                        own.add(value);
                        products[3 * j + i] =
                            products[3 * j + i] + value * (load(subset.at(x, y + 1 - j)) - splat(mean));
                    }
                    sums[3 * j + i].products += columns.sum(products[3 * j + i]);
                    columns.add_to(sums[3 * j + i].patch, own);
                }
        }
        return sums;
    }

    LANE_FUNCTION static DescentSums descent_sums(Patch subset, float mean) {
        const int half = subset.half;
        const float unit = 1.0F / static_cast<float>(half);
        DescentSums sums;
        for (int first = -half; first <= half; first += lanes) {
            LaneMoments moments = LaneMoments::none();
            std::array<ColumnPowers, 2> alone{ColumnPowers::none(), ColumnPowers::none()};
            std::array<ColumnPowers, 2> products = alone;
            std::array<ColumnPowers, 3> pairs{ColumnPowers::none(), ColumnPowers::none(), ColumnPowers::none()};
            for (int row = -half; row <= half; ++row) {
                const float* pixels = subset.at(first, row);
                const Real y = splat(static_cast<float>(row) * unit);
                const Real value = load(pixels) - splat(mean);
                const std::array<Real, 2> gradient{slope(pixels, 1), slope(pixels, subset.stride)};
                moments.add(value);
                for (int a = 0; a < 2; ++a) {
                    alone[a].add(gradient[a], y);
                    products[a].add(gradient[a] * value, y);
                    for (int b = a; b < 2; ++b) pairs[a + b].add(gradient[a] * gradient[b], y);
                }
            }
            const Columns columns = Columns::from(first, half);
            const Real x = columns.x() * splat(unit);
            const std::array<Real, 3> x_powers{splat(1), x, x * x};
            columns.add_to(sums.subset, moments);
            for (int a = 0; a < 2; ++a) {
                columns.add_to(&sums.sums[3 * a], alone[a], x);
                columns.add_to(&sums.products[3 * a], products[a], x);
            }
            for (int i = 0; i < 6; ++i)
                for (int j = 0; j < 6; ++j) {
                    if (j < i) continue;
                    const int x_power = (i % 3 == 1) + (j % 3 == 1);
                    const int y_power = (i % 3 == 2) + (j % 3 == 2);
                    sums.hessian[i][j] += columns.sum(pairs[i / 3 + j / 3].sums[y_power] * x_powers[x_power]);
                    sums.hessian[j][i] = sums.hessian[i][j];
                }
        }
        return sums;
    }

    LANE_FUNCTION static WarpedSums warped_sums(Patch subset, float mean, Patch frame, float level, const Warp& warp) {
        const int half = subset.half;
        const float unit = 1.0F / static_cast<float>(half);
        const Distortion& by = warp.distortion;
        WarpedSums sums;
        for (int first = -half; first <= half; first += lanes) {
            const Columns columns = Columns::from(first, half);
            const Real x = columns.x();
            const Real middle_x = x + (splat(warp.x) + splat(by.ux) * x);
            const Real middle_y = splat(warp.y) + splat(by.vx) * x;
            LaneMoments moments = LaneMoments::none();
            Real products = splat(0);
            Sampler sample(frame, level, columns.count);
            std::array<ColumnPowers, 2> descent{ColumnPowers::none(), ColumnPowers::none()};
            for (int row = -half; row <= half; ++row) {
                const Real y = splat(static_cast<float>(row));
                const Real value = sample(middle_x + splat(by.uy) * y, y + (middle_y + splat(by.vy) * y));
                const float* pixels = subset.at(first, row);
                moments.add(value);
                products = products + value * (load(pixels) - splat(mean));
                descent[0].add(value * slope(pixels, 1), y * splat(unit));
                descent[1].add(value * slope(pixels, subset.stride), y * splat(unit));
            }
            columns.add_to(sums.pair.patch, moments);
            sums.pair.products += columns.sum(products);
            for (int a = 0; a < 2; ++a) columns.add_to(&sums.descent[3 * a], descent[a], x * splat(unit));
        }
        return sums;
    }
};
