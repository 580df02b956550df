#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace corral::io {

/// Text that tables point into.
struct TableText {
    std::string file;  ///< for messages
    std::shared_ptr<const void> owner;
    std::string_view text;
    bool generated = false;  ///< not the file's own bytes, so that line numbers mean nothing

    /// Throws InputError for a file that is not text, or is too large.
    static TableText read(const std::string& path);
    static TableText generate(std::string file, std::string text);
    /// Such as "a.xmd, line 12", for a position in the text.
    std::string where(const char* position) const;
};

/// One block of a metadata file. Cells stay text, at a cost of two bytes each beyond the file's own.
class Table {
public:
    /// `lines` lie in `source`, one for each row. Throws InputError unless each has a value for each label.
    Table(TableText source, std::string name, std::vector<std::string> labels, std::vector<std::string_view> lines);
    /// A table of rows that we wrote ourselves, each ending in a newline.
    static Table generate(std::string file, std::string name, std::vector<std::string> labels, std::string rows);

    const std::string& file() const { return source_.file; }
    const std::string& name() const { return name_; }
    const std::vector<std::string>& labels() const { return labels_; }
    size_t size() const { return lines_.size(); }
    /// The column with that label, or with one of Xmipp's old names for it.
    std::optional<size_t> find(std::string_view label) const;

    /// A cell as the file spells it, with any quotes.
    std::string_view token(size_t row, size_t column) const;
    std::string_view text(size_t row, size_t column) const;
    /// These two throw InputError, naming the line. integer() drops a fraction, as Xmipp does.
    double number(size_t row, size_t column) const;
    int64_t integer(size_t row, size_t column) const;

    /// Such as "a.xmd, line 12".
    std::string where(size_t row) const;

private:
    void index_row(size_t row);
    [[noreturn]] void refuse_row(size_t row) const;

    TableText source_;
    std::string name_;
    std::vector<std::string> labels_;
    std::vector<std::string_view> lines_;
    std::vector<uint16_t> cell_starts_;  ///< within the line; row after row
};

/// Removes the first value from `line` and returns it, with any quotes. Empty if there is none.
std::string_view take_token(std::string_view& line);
/// Removes the first line from `text` and returns it, trimmed.
std::string_view take_line(std::string_view& text);
/// Whether a line that began like this would not be read as a row.
bool is_reserved(std::string_view text);
/// `text`, quoted if it needs that to read back as one value.
std::string to_token(std::string_view text);

}  // namespace corral::io
