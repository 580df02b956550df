#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/image_source.h"
#include "io/image_name.h"

namespace corral::io {

/// The images of one file.
class Stack : public ImageSource {
public:
    explicit Stack(std::string path) : path_(std::move(path)) {}

    const std::string& path() const { return path_; }
    std::string name(size_t index) const override { return image_name(index, path_); }
    /// If the file states it.
    virtual std::optional<double> pixel_angstrom() const { return std::nullopt; }

private:
    std::string path_;
};

struct StackLayout;
/// Images that lie uncompressed in a file, wherever `layout` says.
std::unique_ptr<Stack> open_uncompressed(const std::string& path, const StackLayout& layout);

/// Checks the header against the size of the file. However many stacks there are, only a few hundred stay open.
std::unique_ptr<Stack> open_stack(const StackName& name);
inline std::unique_ptr<Stack> open_stack(std::string_view name) { return open_stack(parse_stack_name(name)); }

}  // namespace corral::io
