#pragma once

#include <list>
#include <optional>
#include <span>
#include <string>

#include "io/file.h"

namespace corral::io {

/// A file that is written under a hidden name beside its destination. Outputs makes and publishes it.
class OutputFile {
public:
    /// Throws InputError if the destination cannot be written.
    explicit OutputFile(std::string name);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    /// The destination, as the user wrote it.
    const std::string& name() const { return name_; }
    /// Made on first use, so that a run which is killed before it writes leaves nothing behind.
    const File& file();
    /// The hidden file, for libraries that open files by name.
    const std::string& temporary_path();

private:
    friend class Outputs;

    std::string name_;
    std::string destination_;  ///< with symbolic links followed
    std::string temporary_;
    std::optional<File> file_;
};

/// The files that one run writes. They appear whole and together on commit(), or not at all.
class Outputs {
public:
    /// Call it before any long work: it refuses a path that cannot be written, or that was added already.
    OutputFile& add(const std::string& path);
    /// Throws InputError if an output would replace one of these files.
    void protect(std::span<const std::string> inputs) const;
    /// Publishes the first file added last, so that whoever finds it finds the others too.
    void commit();

private:
    std::list<OutputFile> files_;
};

/// Makes a folder and its parents.
void make_folder(const std::string& path);

}  // namespace corral::io
