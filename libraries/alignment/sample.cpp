#include "alignment/sample.h"

#include <algorithm>
#include <array>
#include <bit>

#include "alignment/scramble.h"
#include "core/parallel.h"

namespace corral::alignment {
namespace {

/// Scattered reads are slow on disks and network file systems, so names narrow a large set down first.
constexpr size_t most_inspected = 1U << 15U;

using Lot = std::array<uint64_t, 2>;

struct Ticket {
    Lot lot{};
    size_t index = 0;
};

void keep_lowest_distinct(std::vector<Ticket>& tickets, size_t count) {
    std::ranges::sort(tickets, {}, &Ticket::lot);
    const auto same = [](const Ticket& a, const Ticket& b) { return a.lot == b.lot; };
    tickets.erase(std::unique(tickets.begin(), tickets.end(), same), tickets.end());
    tickets.resize(std::min(count, tickets.size()));
}

/// The first number says where the central line rises and falls, which gain, offset and contrast do not change.
Lot fingerprint(const std::vector<float>& line) {
    constexpr size_t comparisons = 32;
    uint64_t rises = 0;
    for (size_t i = 0; i < comparisons; ++i) {
        const size_t at = (line.size() / 2 + i) % line.size();
        rises = 2 * rises + (line[at] < line[(at + 1) % line.size()] ? 1 : 0);
    }
    uint64_t exact = 0;
    for (const float pixel : line) exact = scramble(exact + std::bit_cast<uint32_t>(pixel));
    return {scramble(std::max(rises, rises ^ ((uint64_t{1} << comparisons) - 1))), exact};
}

}  // namespace

std::vector<size_t> choose_sample(const ImageSource& images, size_t count, const Ranks& ranks) {
    std::vector<Ticket> tickets(images.size());
    const auto draw_by_name = [&](size_t i) { tickets[i] = {{std::hash<std::string>{}(images.name(i)), 0}, i}; };
    parallel_for(tickets.size(), draw_by_name, 4096);
    keep_lowest_distinct(tickets, most_inspected);

    // In file order, which spares the disk and the cache of open files.
    std::ranges::sort(tickets, {}, &Ticket::index);
    const std::span<Ticket> own = ranks.share_of<Ticket>(tickets);
    const auto draw_by_pixels = [&](size_t i) {
        std::vector<float> line(images.shape().width);
        images.read_line(own[i].index, images.shape().height / 2, line.data());
        // A flat line does not tell images apart.
        if (std::ranges::adjacent_find(line, std::not_equal_to{}) != line.end()) own[i].lot = fingerprint(line);
    };
    parallel_for(own.size(), draw_by_pixels, 256);
    tickets = ranks.concatenate<Ticket>(own);
    keep_lowest_distinct(tickets, count);
    std::vector<size_t> sample(tickets.size());
    std::ranges::transform(tickets, sample.begin(), &Ticket::index);
    return sample;
}

}  // namespace corral::alignment
