#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/image_source.h"
#include "io/stack.h"
#include "io/table.h"

namespace corral::io {

/// The images that a command line names, with their metadata: the enabled rows of a table, or a whole stack.
/// Every name, header, size and image number has been checked by the time that it exists.
class ImageSet final : public ImageSource {
public:
    /// A column of the table or, in RELION's files, of the optics groups.
    struct Field {
        size_t column = 0;
        bool in_optics = false;
    };

    /// `name` is `table`, `block@table`, `stack` or `number@stack`. With no block named, the first with images counts.
    explicit ImageSet(const std::string& name);

    size_t size() const override { return entries_.size(); }
    Shape shape() const override { return stacks_.front()->shape(); }
    std::string name(size_t index) const override { return std::string(table().text(row(index), image_column_)); }
    void read(size_t first, ImagesView<float> images) const override;
    void read_lines(size_t index, int y, int lines, float* pixels) const override;

    /// With its disabled rows. A bare stack has one too, of `image` and `enabled`.
    const Table& table() const { return *table_; }
    size_t image_column() const { return image_column_; }
    bool has_relion_labels() const { return table().labels()[image_column_].starts_with("rln"); }
    const std::optional<Table>& optics() const { return optics_; }
    size_t row(size_t index) const { return entries_[index].row; }
    const Stack& stack(size_t index) const { return *stacks_[entries_[index].stack]; }
    /// The image's position in its stack, from 0.
    size_t position(size_t index) const { return entries_[index].position; }
    /// The table and every stack that it names, in disabled rows too.
    const std::vector<std::string>& files() const { return files_; }

    /// A particle's own column overrides that of its optics group.
    std::optional<Field> find(std::string_view label) const;
    double number(size_t index, Field field) const;
    std::string_view token(size_t index, Field field) const;

private:
    struct Entry {
        uint32_t row = 0;
        uint32_t stack = 0;
        uint32_t position = 0;
    };
    struct NamedStack {
        std::string_view name;
        size_t first_row = 0;
    };

    void read_metadata(const std::string& block, const std::string& path);
    void list_stack(const std::string& name);
    std::vector<NamedStack> list_entries();
    void open_stacks(const std::vector<NamedStack>& names);
    void check_entries();
    void join_optics();

    std::optional<Table> table_;
    std::optional<Table> optics_;
    size_t image_column_ = 0;
    std::vector<Entry> entries_;
    std::vector<uint32_t> optics_rows_;  ///< for each entry
    std::vector<std::unique_ptr<Stack>> stacks_;
    std::vector<std::string> files_;
};

}  // namespace corral::io
