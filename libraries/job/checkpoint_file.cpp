#include "job/checkpoint_file.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <utility>

#include "core/error.h"
#include "io/outputs.h"

namespace corral::job {
namespace {
using alignment::Ledger;

struct Header {
    std::array<char, 8> mark{'C', 'O', 'R', 'R', 'A', 'L', 'C', 'P'};
    uint64_t version = 1;
    Fingerprint fingerprint;
    uint64_t checksum = 0;
};
static_assert(sizeof(Header) == 48 && sizeof(Match) == 32 && offsetof(Match, correlation) == 20 &&
                  alignment::ScoreTally::bins == 1024 && std::endian::native == std::endian::little,
              "the ledger is stored as it lies in memory, so this needs a new version, and a reader for the old one");

size_t file_bytes(const Ledger& ledger) {
    size_t bytes = sizeof(Header);
    Ledger::each_part(ledger, [&](auto part) { bytes += part.size_bytes(); });
    return bytes;
}

uint64_t checksum_of(const Ledger& ledger) {
    Digest digest;
    Ledger::each_part(ledger, [&](auto part) { digest.add_all(part); });
    return digest.value();
}

}  // namespace

CheckpointFile::CheckpointFile(std::string path, CheckpointSettings settings,
                               std::function<Fingerprint()> take_fingerprint)
    : path_(std::move(path)), settings_(settings), take_fingerprint_(std::move(take_fingerprint)) {}

const Fingerprint& CheckpointFile::fingerprint() {
    if (!fingerprint_) fingerprint_ = take_fingerprint_();
    return *fingerprint_;
}

double CheckpointFile::seconds_between_saves(const Ledger& ledger) const {
    constexpr double affordable_bytes_per_second = 5e6;
    return settings_.seconds.value_or(
        std::max(60.0, static_cast<double>(file_bytes(ledger)) / affordable_bytes_per_second));
}

bool CheckpointFile::restore(Ledger& ledger) {
    if (!settings_.resume || !io::file_exists(path_)) return false;
    const auto require = [&](bool holds, std::string_view otherwise) {
        if (!holds)
            throw InputError(fmt::format("{}: cannot resume: {}; leave out --resume to start again", path_, otherwise));
    };
    const io::File file = io::File::open(path_);
    Header header;
    require(file.size() >= sizeof header, "it is not a checkpoint");
    file.read(0, &header, sizeof header);
    require(header.mark == Header{}.mark, "it is not a checkpoint");
    require(header.version == Header{}.version,
            fmt::format("its format, version {}, needs a later Corral", header.version));
    require(header.fingerprint.particles == fingerprint().particles, "the particles have changed");
    require(header.fingerprint.references == fingerprint().references, "the references have changed");
    require(header.fingerprint.settings == fingerprint().settings, "the search's flags or the backend have changed");
    require(file.size() == file_bytes(ledger), "it is damaged");
    uint64_t offset = sizeof header;
    Ledger::each_part(ledger, [&](auto part) {
        file.read(std::exchange(offset, offset + part.size_bytes()), part.data(), part.size_bytes());
    });
    require(header.checksum == checksum_of(ledger), "it is damaged");
    return true;
}

void CheckpointFile::save(const Ledger& ledger) {
    io::Outputs outputs;
    const io::File& file = outputs.add(path_).file();
    const Header header{.fingerprint = fingerprint(), .checksum = checksum_of(ledger)};
    file.write(0, &header, sizeof header);
    uint64_t offset = sizeof header;
    Ledger::each_part(ledger, [&](auto part) {
        file.write(std::exchange(offset, offset + part.size_bytes()), part.data(), part.size_bytes());
    });
    outputs.commit();
}

}  // namespace corral::job
