#include "io/outputs.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <random>

#include "core/error.h"

namespace corral::io {

namespace fs = std::filesystem;

OutputFile::OutputFile(std::string name) : name_(std::move(name)) {
    std::error_code error;
    const fs::path destination = fs::weakly_canonical(fs::absolute(name_, error), error);
    if (error) throw InputError(fmt::format("{}: cannot write: {}", name_, error.message()));
    destination_ = destination.string();
    if (!destination.has_filename() || (fs::exists(destination) && !fs::is_regular_file(destination)))
        throw InputError(fmt::format("{}: cannot write: it is not a regular file", name_));
    if (fs::exists(destination) && access(destination_.c_str(), W_OK) != 0) throw_system_error(name_, "write");

    temporary_ = destination.parent_path() / fmt::format(".corral-{}-{:08x}.part", getpid(), std::random_device{}());
    const File probe = File::create(temporary_, name_);
    unlink(temporary_.c_str());
    probe.write(0, "", 1);
}

OutputFile::~OutputFile() {
    if (file_) unlink(temporary_.c_str());
}

const File& OutputFile::file() {
    if (!file_) {
        file_.emplace(File::create(temporary_, name_));
        // A replaced file keeps its permissions.
        if (struct stat old{}; stat(destination_.c_str(), &old) == 0)
            chmod(temporary_.c_str(), old.st_mode & ACCESSPERMS);
    }
    return *file_;
}

const std::string& OutputFile::temporary_path() {
    file();
    return temporary_;
}

OutputFile& Outputs::add(const std::string& path) {
    std::list<OutputFile> added;
    OutputFile& output = added.emplace_back(path);
    for (const OutputFile& other : files_)
        if (other.destination_ == output.destination_)
            throw InputError(fmt::format("{}: two outputs have this name", path));
    files_.splice(files_.begin(), added);
    return output;
}

void Outputs::protect(std::span<const std::string> inputs) const {
    for (const OutputFile& output : files_) {
        if (!file_exists(output.destination_)) continue;
        for (const std::string& input : inputs)
            if (std::error_code ignored; fs::equivalent(input, output.destination_, ignored))
                throw InputError(fmt::format("{}: this output would replace the input {}; choose another name",
                                             output.name_, input));
    }
}

void Outputs::commit() {
    for (OutputFile& output : files_) {
        output.file();
        output.file_->close();
    }
    for (OutputFile& output : files_) {
        if (std::rename(output.temporary_.c_str(), output.destination_.c_str()) != 0)
            throw_system_error(output.name_, "write");
        output.file_.reset();
    }
    files_.clear();
}

void make_folder(const std::string& path) {
    std::error_code error;
    fs::create_directories(path, error);
    if (error) throw InputError(fmt::format("{}: cannot make this folder: {}", path, error.message()));
}

}  // namespace corral::io
