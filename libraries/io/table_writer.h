#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/outputs.h"
#include "io/table.h"

namespace corral::io {

enum class Dialect { xmipp, relion };

/// RELION's for a name that ends in .star, else Xmipp's. Throws InputError for the name of an image file.
Dialect dialect_of(const std::string& path);

/// Rows being formatted, cell after cell.
class RowText {
public:
    explicit RowText(char separator = ' ') : separator_(separator) {}

    /// One or more cells that are spelt already, as by Table::token.
    void tokens(std::string_view cells);
    void text(std::string_view value);
    void integer(int64_t value);
    /// Six decimals, or seven digits below 0.001, as Xmipp writes them. What is not finite becomes 0.
    void number(double value);
    void end_row() { text_.back() = '\n'; }

    std::string_view view() const { return text_; }
    void clear() { text_.clear(); }

private:
    char separator_;
    std::string text_;
};

/// Writes blocks one after another. Rows are formatted and written in parallel, and never held all at once.
class TableWriter {
public:
    /// Adds rows `first` to `last` (exclusive). Several threads call it at once.
    using Rows = std::function<void(size_t first, size_t last, RowText& text)>;

    TableWriter(OutputFile& output, Dialect dialect);

    void write_block(std::string_view name, const std::vector<std::string>& labels, size_t count, const Rows& rows);
    void write_block(std::string_view name, const Table& table);

private:
    void append(std::string_view text);

    const File& file_;
    Dialect dialect_;
    uint64_t size_ = 0;
};

}  // namespace corral::io
