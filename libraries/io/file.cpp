#include "io/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "core/error.h"
#include "core/text.h"

namespace corral::io {

void throw_system_error(std::string_view name, std::string_view action) {
    throw InputError(fmt::format("{}: cannot {}: {}", name, action, std::generic_category().message(errno)));
}

File File::open(const std::string& path) {
    // Without O_NONBLOCK, opening a pipe would wait for ever.
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) throw_system_error(path, "open");
    File file(descriptor, path);
    struct stat status {};
    if (fstat(descriptor, &status) != 0) throw_system_error(path, "open");
    if (!S_ISREG(status.st_mode))
        throw InputError(fmt::format("{}: is {}", path, S_ISDIR(status.st_mode) ? "a folder" : "not a regular file"));
    return file;
}

File File::create(const std::string& path, const std::string& name) {
    const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) throw_system_error(name, "write");
    return {descriptor, name};
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File::~File() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

uint64_t File::size() const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) throw_system_error(name_, "read");
    return status.st_size;
}

void File::read(uint64_t offset, void* data, size_t bytes) const {
    for (size_t done = 0; done < bytes;) {
        const ssize_t got =
            pread(descriptor_, static_cast<char*>(data) + done, bytes - done, static_cast<off_t>(offset + done));
        if (got == 0) throw InputError(fmt::format("{}: is truncated: it ends before byte {}", name_, offset + bytes));
        if (got < 0 && errno != EINTR) throw_system_error(name_, "read");
        if (got > 0) done += got;
    }
}

void File::write(uint64_t offset, const void* data, size_t bytes) const {
    for (size_t done = 0; done < bytes;) {
        const ssize_t put =
            pwrite(descriptor_, static_cast<const char*>(data) + done, bytes - done, static_cast<off_t>(offset + done));
        if (put < 0 && errno != EINTR) throw_system_error(name_, "write");
        if (put > 0) done += put;
    }
}

void File::close() {
    if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) throw_system_error(name_, "write");
}

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string extension_of(std::string_view path) {
    const size_t dot = path.find_last_of("./");
    return dot != std::string_view::npos && path[dot] == '.' ? lower_case(path.substr(dot + 1)) : "";
}

std::string locate(const std::string& name, const std::string& table) {
    namespace fs = std::filesystem;
    if (file_exists(name)) return name;
    const fs::path from_here = fs::absolute(name);
    std::string tried = from_here.string();
    if (fs::path(name).is_relative()) {
        for (fs::path folder = fs::weakly_canonical(fs::absolute(table).parent_path());;
             folder = folder.parent_path()) {
            const fs::path candidate = folder / name;
            if (file_exists(candidate.string())) return candidate.string();
            if (candidate != from_here) tried += ", " + candidate.string();
            if (!folder.has_relative_path()) break;
        }
    }
    throw InputError(fmt::format("cannot find {}; tried {}", name, tried));
}

}  // namespace corral::io
