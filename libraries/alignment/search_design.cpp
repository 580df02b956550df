#include "alignment/search_design.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>
#include <cfloat>
#include <numeric>

#include "core/parallel.h"

namespace corral::alignment {
namespace {
using Eigen::MatrixXf;
using Eigen::VectorXf;

/// A radius of the band as a point between two of the harmonics' radii.
struct BetweenRadii {
    BetweenRadii(float kx, float ky, int radii) {
        const float position = (std::sqrt(kx * kx + ky * ky) - Harmonics::radius(0)) * Harmonics::radii_per_ring;
        below = std::min(static_cast<int>(position), radii - 2);
        fraction = position - static_cast<float>(below);
    }
    float of(const VectorXf& profile) const {
        return profile[below] + fraction * (profile[below + 1] - profile[below]);
    }

    int below;
    float fraction;
};

/// How much each radius counts in the norm of a weighted template.
VectorXf radial_weights(const Band& band, const Weighting& weighting, int rings) {
    VectorXf weights = VectorXf::Zero(Harmonics::radii_for(rings));
    for (int ring = 1; ring < rings; ++ring) {
        const float weight = weighting.gain(ring) * weighting.gain(ring) * weighting.ctf_squared[ring];
        for (int i = band.ring_start[ring]; i < band.ring_start[ring + 1]; ++i) {
            const BetweenRadii at(band.kx[i], band.ky[i], static_cast<int>(weights.size()));
            weights[at.below] += (1 - at.fraction) * weight;
            weights[at.below + 1] += at.fraction * weight;
        }
    }
    return weights;
}

/// A principal component of one order's radial profiles.
struct Profile {
    float energy;
    VectorXf probe;  ///< its product with a reference's profile is that reference's coefficient
    VectorXf shape;  ///< what a coefficient of 1 stands for
};

/// The set of all rotations does not change when turned, so its principal components split by order.
std::vector<Profile> principal_profiles(const Harmonics& harmonics, int order, const VectorXf& weights) {
    const Eigen::Index radii = weights.size();
    const Eigen::Map<const MatrixXf> all(harmonics.covariances[order].data(), harmonics.radii(), harmonics.radii());
    const MatrixXf covariance = all.topLeftCorner(radii, radii);
    const VectorXf root = (weights * (order == 0 ? 1.F : 0.5F)).cwiseSqrt();
    const Eigen::SelfAdjointEigenSolver<MatrixXf> solver(root.asDiagonal() * covariance * root.asDiagonal());
    std::vector<Profile> profiles;
    for (Eigen::Index i = radii - 1; i >= 0; --i) {
        const float energy = solver.eigenvalues()[i];
        if (!(energy > 1e-5F * solver.eigenvalues()[radii - 1])) break;
        const VectorXf probe = root.cwiseProduct(solver.eigenvectors().col(i));
        // Unlike the eigenvector, this blend of the references' profiles is smooth enough to interpolate.
        profiles.push_back({energy, probe, covariance * probe / energy});
    }
    return profiles;
}

/// Order 0 has no sine, so two of its profiles share a component. Padding has no profiles.
struct Component {
    int order;
    const Profile* cosine = nullptr;
    const Profile* sine = nullptr;

    float energy() const {
        if (cosine == nullptr) return 0;
        return cosine->energy + (order == 0 && sine != nullptr ? sine->energy : 0);
    }
};

/// The strongest components, as many even as odd, enough to hold most of what distinguishes one angle from another.
std::vector<Component> choose_components(const std::vector<std::vector<Profile>>& profiles, float kept_energy) {
    std::array<std::vector<Component>, 2> halves;
    for (size_t i = 0; i < profiles[0].size(); i += 2)
        halves[0].push_back({0, &profiles[0][i], i + 1 < profiles[0].size() ? &profiles[0][i + 1] : nullptr});
    for (int order = 1; order < Harmonics::orders; ++order)
        for (const Profile& profile : profiles[order]) halves[order % 2].push_back({order, &profile, &profile});
    for (int parity = 0; parity < 2; ++parity) {
        auto& half = halves[parity];
        // The first even component stays in front: the CPU search expects order 0 there.
        if (half.empty()) half.push_back({parity});
        std::stable_sort(half.begin() + (parity == 0 ? 1 : 0), half.end(),
                         [](const Component& a, const Component& b) { return a.energy() > b.energy(); });
        half.resize(std::max<size_t>(half.size(), SearchModel::most_components / 2), Component{parity});
    }

    const auto turning_energy = [&](size_t count) {
        float energy = 0;
        for (const auto& half : halves)
            for (size_t i = 0; i < std::min(count, half.size()); ++i)
                energy += half[i].order > 0 ? half[i].energy() : 0;
        return energy;
    };
    const float wanted = kept_energy * turning_energy(std::max(halves[0].size(), halves[1].size()));
    size_t count = SearchModel::component_step;
    while (count < SearchModel::most_components / 2 && turning_energy(count) < wanted)
        count += SearchModel::component_step / 2;

    std::vector<Component> chosen;
    for (auto& half : halves) {
        half.resize(count);
        std::ranges::stable_sort(half, {}, &Component::order);
        chosen.insert(chosen.end(), half.begin(), half.end());
    }
    return chosen;
}

void fill_basis(const std::vector<Component>& components, const Weighting& weighting, const Band& band,
                SearchModel& model) {
    model.basis.resize(model.points * components.size());
    parallel_for(model.rings, [&](size_t ring) {
        const float gain = weighting.gain(static_cast<int>(ring));
        for (int i = band.ring_start[ring]; i < band.ring_start[ring + 1]; ++i) {
            const BetweenRadii at(band.kx[i], band.ky[i], Harmonics::radii_for(model.rings));
            const float turns = std::atan2(band.ky[i], band.kx[i]) / two_pi;
            const auto value = [&](const Profile* profile) {
                return profile != nullptr ? gain * at.of(profile->shape) : 0;
            };
            Complex* basis = &model.basis[i * components.size()];
            for (const auto& [order, cosine, sine] : components)
                *basis++ = order == 0 ? Complex{value(cosine), value(sine)}
                                      : value(cosine) * unit_phase(static_cast<float>(order) * turns);
        }
    });
}

void fill_coefficients(const std::vector<Component>& components, const Harmonics& harmonics, SearchModel& model) {
    const size_t references = harmonics.usable.size();
    model.coefficients.resize(model.templates * components.size());
    parallel_for(references, [&](size_t reference) {
        const auto coefficient = [&](const Profile* profile, int order, size_t column) {
            if (profile == nullptr) return 0.F;
            const float* values = harmonics.profiles(order) + (2 * reference + column) * harmonics.radii();
            return profile->probe.dot(Eigen::Map<const VectorXf>(values, profile->probe.size()));
        };
        const auto plain = std::span(model.coefficients).subspan(reference * components.size(), components.size());
        float norm2 = FLT_MIN;
        for (size_t j = 0; j < components.size(); ++j) {
            const auto& [order, cosine, sine] = components[j];
            plain[j] = {coefficient(cosine, order, 0), coefficient(sine, order, order == 0 ? 0 : 1)};
            norm2 += dot(plain[j], plain[j]);
        }
        for (size_t j = 0; j < components.size(); ++j) {
            const Complex value = plain[j] = 1 / std::sqrt(norm2) * plain[j];
            if (static_cast<size_t>(model.templates) == references) continue;
            // A mirror takes theta to pi - theta.
            const int order = components[j].order;
            model.coefficients[(references + reference) * components.size() + j] =
                order == 0 ? value : (order % 2 == 0 ? 1.F : -1.F) * Complex{value.re, -value.im};
        }
    });
}

std::vector<float> ring_energies(const Harmonics& harmonics, const Band& band, const Weighting& weighting, int rings) {
    const size_t references = harmonics.usable.size();
    std::vector<float> energies(rings * references);
    for (size_t reference = 0; reference < references; ++reference) {
        float total = FLT_MIN;
        for (int ring = 0; ring < rings; ++ring) {
            const float energy = weighting.gain(ring) * weighting.gain(ring) *
                                 static_cast<float>(band.points_in(ring)) *
                                 harmonics.ring_power[reference * harmonics.rings + ring];
            energies[ring * references + reference] = energy;
            total += energy * weighting.ctf_squared[ring];
        }
        for (int ring = 0; ring < rings; ++ring) energies[ring * references + reference] /= total;
    }
    return energies;
}

/// A hexagonal grid that covers a disc, row after row.
std::vector<Shift> hexagonal_grid(float radius, float spacing) {
    const float row_height = spacing * std::sqrt(0.75F);
    const float reach = radius + spacing / 4;
    const auto rows = static_cast<int>(reach / row_height);
    const auto columns = static_cast<int>(reach / spacing) + 1;
    std::vector<Shift> shifts;
    for (int row = -rows; row <= rows; ++row)
        for (int column = -columns; column <= columns; ++column) {
            const Shift shift{spacing * (static_cast<float>(column) + (row % 2 != 0 ? 0.5F : 0)),
                              row_height * static_cast<float>(row)};
            if (std::hypot(shift.x, shift.y) <= reach) shifts.push_back(shift);
        }
    return shifts;
}

/// Grid steps lose a part of the overlap that grows as the square of the templates' frequency, or angular order.
void space_poses(const std::vector<Component>& components, const VectorXf& weights, float max_shift,
                 const Effort& effort, SearchModel& model) {
    // Smooth templates would allow a coarser grid, but their scores differ little, and this one costs next to nothing.
    constexpr float least_frequency = 8;
    constexpr int least_angles = 48;
    VectorXf moments(weights.size());
    for (int r = 0; r < weights.size(); ++r) moments[r] = weights[r] * Harmonics::radius(r) * Harmonics::radius(r);
    float energy = FLT_MIN;
    float frequency2 = 0;
    float order2 = 0;
    for (const Component& component : components) {
        if (component.cosine == nullptr || &component == components.data()) continue;
        const VectorXf density = component.cosine->shape.cwiseAbs2();
        energy += component.energy();
        frequency2 += component.energy() * moments.dot(density) / weights.dot(density);
        order2 += component.energy() * static_cast<float>(component.order * component.order);
    }
    const auto angles = static_cast<int>(two_pi * std::sqrt(order2 / energy) / effort.angle_step);
    model.angles = std::clamp(round_up(angles, SearchModel::angle_step), least_angles, SearchTables::angles);
    const float frequency = std::max(std::sqrt(frequency2 / energy), least_frequency);
    const float spacing = effort.shift_step * static_cast<float>(model.box) / (two_pi * frequency);
    // A disc of 64 spacings holds a few less than the most shifts.
    model.shifts = hexagonal_grid(max_shift, std::max(spacing, max_shift / 64));
}

}  // namespace

SearchDesign design_search(const Harmonics& harmonics, const Band& band, const Weighting& weighting, int rings,
                           PoseSpace poses, const Effort& effort) {
    const VectorXf weights = radial_weights(band, weighting, rings);
    std::vector<std::vector<Profile>> profiles(Harmonics::orders);
    parallel_for(profiles.size(), [&](size_t order) {
        profiles[order] = principal_profiles(harmonics, static_cast<int>(order), weights);
    });
    const std::vector<Component> components = choose_components(profiles, effort.kept_energy);

    SearchModel model;
    model.box = band.box;
    model.rings = rings;
    model.points = band.ring_start[rings];
    model.templates = static_cast<int>(harmonics.usable.size()) * (poses.mirror ? 2 : 1);
    model.kx.assign(band.kx.begin(), band.kx.begin() + model.points);
    model.ky.assign(band.ky.begin(), band.ky.begin() + model.points);
    for (const Component& component : components) model.orders.push_back(component.order);
    fill_basis(components, weighting, band, model);
    fill_coefficients(components, harmonics, model);
    space_poses(components, weights, poses.max_shift, effort, model);
    for (const Shift& shift : model.shifts) model.penalties.push_back(weighting.prior.penalty(shift.x, shift.y));
    return {std::move(model), ring_energies(harmonics, band, weighting, rings)};
}

}  // namespace corral::alignment
