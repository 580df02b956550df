#pragma once

#include <functional>
#include <optional>
#include <string>

#include "alignment/ledger.h"
#include "job/fingerprint.h"

namespace corral::job {

struct CheckpointSettings {
    bool resume = false;
    std::optional<double> seconds = {};  ///< between saves; by default a minute, or more for a very large result
};

/// A ledger in a file that each save replaces whole. docs/clusters.md gives the format.
class CheckpointFile final : public alignment::Checkpoints {
public:
    /// The fingerprint is not taken unless there is something to restore or save.
    CheckpointFile(std::string path, CheckpointSettings settings, std::function<Fingerprint()> take_fingerprint);

    double seconds_between_saves(const alignment::Ledger& ledger) const override;
    /// Throws InputError if the file is damaged, or belongs to another job.
    bool restore(alignment::Ledger& ledger) override;
    void save(const alignment::Ledger& ledger) override;

private:
    const Fingerprint& fingerprint();

    std::string path_;
    CheckpointSettings settings_;
    std::function<Fingerprint()> take_fingerprint_;
    std::optional<Fingerprint> fingerprint_;
};

}  // namespace corral::job
