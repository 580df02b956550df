#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace corral::io {

/// An open regular file. Several threads may read and write at once. Failures are InputErrors that name it.
class File {
public:
    static File open(const std::string& path);
    /// Makes a new file at `path`, which messages call `name`.
    static File create(const std::string& path, const std::string& name);

    File(File&& other) noexcept;
    File& operator=(File&&) = delete;
    ~File();

    const std::string& name() const { return name_; }
    uint64_t size() const;
    void read(uint64_t offset, void* data, size_t bytes) const;
    void write(uint64_t offset, const void* data, size_t bytes) const;
    /// Network file systems may report a full disk only here.
    void close();

private:
    File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

    int descriptor_;
    std::string name_;
};

/// Throws an InputError such as "a.xmd: cannot write: No space left on device", from errno.
[[noreturn]] void throw_system_error(std::string_view name, std::string_view action);

bool file_exists(const std::string& path);
/// In lower case and without the dot; empty if there is none.
std::string extension_of(std::string_view path);

/// Where a file that `table` names is: tried from the working folder, then from the table's folder and its parents.
/// Throws InputError, listing the paths tried.
std::string locate(const std::string& name, const std::string& table);

}  // namespace corral::io
