#pragma once

#include <optional>
#include <string>

#include "job/match_table.h"
#include "job/report.h"

namespace corral::job {

/// As the user gave them. All but the table may be empty.
struct ResultNames {
    std::string folder = ".";  ///< prefixes the names that are not absolute
    std::string table;         ///< `file` or `block@file`
    std::string classes;       ///< a base name for .stk and .xmd, or the name of a stack
    std::string aligned;
    std::string report;
    PoseConvention convention = PoseConvention::projection;
    bool members_by_name = false;  ///< a class lists its particles by image name, and not in input order
};

/// The files of one job. They appear together or not at all.
class ResultFiles {
public:
    /// Makes the folder. Refuses, before any long work, names that cannot be written or would replace an input, and
    /// results that the format could not express.
    ResultFiles(const ResultNames& names, const Inputs& inputs, const AlignmentOptions& options);

    io::Dialect dialect() const { return dialect_; }
    const std::string& table_name() const { return table_name_; }

    /// If one was asked for. Each particle's best match must come first.
    void write_report(const Alignment& alignment, const RunNotes& notes);
    /// Writes the other files, and publishes them all. Call it once.
    void write(const Alignment& alignment, Backend& backend);

private:
    void check_relion_can_express(const AlignmentOptions& options) const;
    void add_classes(const std::string& base);

    const Inputs& inputs_;
    PoseConvention convention_;
    bool members_by_name_;
    std::string block_;
    std::string table_name_;
    io::Dialect dialect_;
    io::Outputs outputs_;
    io::OutputFile* table_ = nullptr;
    io::OutputFile* class_table_ = nullptr;
    io::OutputFile* averages_ = nullptr;
    io::OutputFile* aligned_ = nullptr;
    io::OutputFile* report_ = nullptr;
};

}  // namespace corral::job
