#include "simulation/data_set.h"

#include <algorithm>
#include <numeric>

#include "core/parallel.h"
#include "io/stack_writer.h"
#include "io/table_writer.h"
#include "simulation/microscope.h"
#include "simulation/random.h"

namespace corral::simulation {
namespace {

constexpr size_t images_per_task = 16;

double tilt_at_height(double z) { return std::acos(z) * 180 / std::numbers::pi; }

/// Evenly spread, on a golden spiral from the pole down to the height `lowest`.
std::vector<Direction> spiral(size_t count, double lowest) {
    const double golden_angle = 180 * (3 - std::sqrt(5.0));
    std::vector<Direction> directions(count);
    for (size_t i = 0; i < count; ++i) {
        const double turn = static_cast<double>(i) + 0.5;
        directions[i] = {std::remainder(turn * golden_angle, 360),
                         tilt_at_height(1 - (1 - lowest) * turn / static_cast<double>(count))};
    }
    return directions;
}

size_t nearest(const std::vector<ViewAxis>& axes, const ViewAxis& wanted) {
    const auto closeness = [&](const ViewAxis& axis) {
        return std::inner_product(axis.begin(), axis.end(), wanted.begin(), 0.0);
    };
    return std::ranges::max_element(axes, {}, closeness) - axes.begin();
}

Pose random_pose(const Settings& settings, Random& random) {
    const double reach = settings.max_shift_fraction * std::min(settings.shape.width, settings.shape.height);
    const double length = reach * std::sqrt(random.uniform());
    const std::complex<float> shift(std::polar(length, random.uniform(0, 2 * std::numbers::pi)));
    return {static_cast<float>(random.uniform(-180, 180)), shift.real(), shift.imag(),
            random.uniform() < 0.5 && settings.mirrors};
}

Ctf random_ctf(const Settings& settings, Random& random) {
    const auto whole = [&](double low, double high) {
        return static_cast<float>(std::round(random.uniform(low, high)));
    };
    const float defocus = whole(10'000, 25'000);
    return {.defocus_u_angstrom = defocus,
            .defocus_v_angstrom = defocus - whole(0, 1500),
            .defocus_angle_degrees = whole(0, 180),
            .voltage_kv = 300,
            .spherical_aberration_mm = 2.7F,
            .amplitude_contrast = 0.1F,
            .pixel_angstrom = settings.pixel_angstrom};
}

void add_noise(std::span<float> image, double snr, Random random) {
    const auto pixels = static_cast<double>(image.size());
    const double mean = std::accumulate(image.begin(), image.end(), 0.0) / pixels;
    const double variance = std::inner_product(image.begin(), image.end(), image.begin(), 0.0) / pixels - mean * mean;
    const auto scale = static_cast<float>(std::sqrt(snr / variance));
    std::complex<float> noise;
    for (size_t i = 0; i < image.size(); ++i) {
        if (i % 2 == 0) noise = random.normal_pair();
        image[i] = scale * image[i] + (i % 2 == 0 ? noise.real() : noise.imag());
    }
}

void write_gallery_table(io::OutputFile& output, const std::vector<Direction>& directions) {
    const auto rows = [&](size_t first, size_t last, io::RowText& text) {
        for (size_t i = first; i < last; ++i) {
            text.text(io::image_name(i, "gallery.mrcs"));
            text.integer(static_cast<int64_t>(i + 1));
            text.number(directions[i].rot_degrees);
            text.number(directions[i].tilt_degrees);
            text.end_row();
        }
    };
    io::TableWriter(output, io::Dialect::xmipp)
        .write_block("noname", {"image", "ref", "angleRot", "angleTilt"}, directions.size(), rows);
}

std::string stack_name(const ParticleFiles& files, size_t row) {
    return "particles" + (files.per_stack < files.rows ? std::to_string(row / files.per_stack + 1) : "") + "." +
           files.extension;
}

void write_particle_stacks(const std::string& folder, const ParticleFiles& files, ImagesView<const float> particles,
                           double pixel_angstrom) {
    for (size_t row = 0; row < files.rows;) {
        const size_t end = row + std::min(files.per_stack, files.rows - row);
        io::Outputs outputs;
        const auto stack = io::create_stack(outputs.add(folder + "/" + stack_name(files, row)), particles.shape,
                                            end - row, pixel_angstrom);
        while (row < end) {
            const size_t first = row % particles.count;
            const size_t count = std::min(end - row, particles.count - first);
            stack->append(particles.slice(first, count));
            row += count;
        }
        stack->finish();
        outputs.commit();
    }
}

void write_particle_table(io::OutputFile& output, const ParticleFiles& files, const std::vector<Ctf>& ctfs) {
    std::vector<std::string> labels{"image", "itemId", "enabled"};
    if (!ctfs.empty())
        labels.insert(labels.end(), {"ctfDefocusU", "ctfDefocusV", "ctfDefocusAngle", "ctfVoltage",
                                     "ctfSphericalAberration", "ctfQ0", "ctfSamplingRate"});
    const auto rows = [&](size_t first, size_t last, io::RowText& text) {
        for (size_t i = first; i < last; ++i) {
            text.text(io::image_name(i % files.per_stack, stack_name(files, i)));
            text.integer(static_cast<int64_t>(i + 1));
            text.integer(1);
            if (!ctfs.empty()) {
                const Ctf& ctf = ctfs[i % ctfs.size()];
                for (const float value :
                     {ctf.defocus_u_angstrom, ctf.defocus_v_angstrom, ctf.defocus_angle_degrees, ctf.voltage_kv,
                      ctf.spherical_aberration_mm, ctf.amplitude_contrast, ctf.pixel_angstrom})
                    text.number(value);
            }
            text.end_row();
        }
    };
    io::TableWriter(output, io::Dialect::xmipp).write_block("noname", labels, files.rows, rows);
}

}  // namespace

DataSet::DataSet(const Settings& chosen)
    : settings(chosen),
      molecule(std::min(settings.shape.width, settings.shape.height), settings.seed),
      references(settings.shape, settings.references),
      particles(settings.shape, settings.particles) {
    // The flipped views of a hemisphere are the views of the other one.
    const double lowest = settings.mirrors ? 0 : -1;
    directions = spiral(settings.references, lowest);
    std::vector<ViewAxis> axes(directions.size());
    std::ranges::transform(directions, axes.begin(), axis_of);

    Random poses(settings.seed, 1);
    Random optics(settings.seed, 2);
    for (size_t i = 0; i < settings.particles; ++i) {
        const Direction anywhere{poses.uniform(-180, 180), tilt_at_height(poses.uniform(lowest, 1))};
        nearest_reference.push_back(nearest(axes, axis_of(anywhere)));
        truth.push_back(
            {settings.between_references ? anywhere : directions[nearest_reference[i]], random_pose(settings, poses)});
        if (settings.ctf) ctfs.push_back(random_ctf(settings, optics));
    }

    parallel_for(
        references.size(),
        [&](size_t i) {
            molecule.project({directions[i], {}}, references.view().slice(i, 1));
        },
        images_per_task);
    parallel_for(
        particles.size(), [&](size_t i) { molecule.project(truth[i], particles.view().slice(i, 1)); }, images_per_task);
    if (settings.ctf) apply_ctfs(particles.view(), ctfs, settings.phase_flipped);
    if (!settings.snr) return;
    parallel_for(
        particles.size(),
        [&](size_t i) {
            add_noise({particles.view().image(i), settings.shape.pixels()}, *settings.snr,
                      Random(settings.seed, 3 + i));
        },
        images_per_task);
}

bool DataSet::is_correct(size_t particle, const View& found, double degrees, double pixels) const {
    const Pose expected = without_flip(truth[particle]).pose;
    const Pose actual = without_flip(found).pose;
    return degrees_between(truth[particle], found) < degrees &&
           std::hypot(actual.shift_x - expected.shift_x, actual.shift_y - expected.shift_y) < pixels;
}

void DataSet::write(const std::string& folder, ParticleFiles files) const {
    if (files.rows == 0) files.rows = particles.size();
    write_particle_stacks(folder, files, particles.view(), settings.pixel_angstrom);
    io::Outputs outputs;
    write_particle_table(outputs.add(folder + "/particles.xmd"), files, ctfs);
    write_gallery_table(outputs.add(folder + "/gallery.xmd"), directions);
    io::write_stack(outputs.add(folder + "/gallery.mrcs"), references.view(), settings.pixel_angstrom);
    outputs.commit();
}

}  // namespace corral::simulation
