#include "tracking/point_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "io/table.h"
#include "tracking/tracker.h"

namespace corral::tracking {
namespace {

constexpr double farthest_coordinate = 1e6;

using Cells = std::vector<std::string_view>;

/// A separator inside double quotes is part of the cell.
Cells split_cells(std::string_view line, char separator) {
    Cells cells;
    bool quoted = false;
    for (size_t first = 0, i = 0; i <= line.size(); ++i) {
        if (i < line.size() && line[i] == '"') quoted = !quoted;
        if (i < line.size() && (quoted || line[i] != separator)) continue;
        std::string_view cell = trimmed(line.substr(first, i - first));
        if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"')
            cell = trimmed(cell.substr(1, cell.size() - 2));
        if (!cell.empty() || separator != ' ') cells.push_back(cell);
        first = i + 1;
    }
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return cells;
}

std::optional<double> to_number(std::string_view cell) {
    std::string text(cell);
    std::ranges::replace(text, ',', '.');
    return parse_number(text);
}

/// A spreadsheet's #N/A or #DIV/0! is a missing value, and no comment.
bool is_comment(std::string_view cell) {
    const bool failed_formula =
        cell == "#N/A" || (cell.find(' ') == std::string::npos && (cell.ends_with('!') || cell.ends_with('?')));
    return cell.starts_with('%') || (cell.starts_with('#') && !failed_formula);
}

/// The lines that hold something, one at a time.
class Rows {
public:
    /// `separators` are tried in turn on each line; failing them, spaces part the cells.
    Rows(const std::string& path, std::string_view separators)
        : source_(io::TableText::read(path)), rest_(source_.text), separators_(separators) {}

    bool next() {
        while (!rest_.empty()) {
            line_ = rest_.substr(0, rest_.find_first_of("\r\n"));
            rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
            const auto separator = std::ranges::find_if(
                separators_, [&](char mark) { return trimmed(line_).find(mark) != std::string::npos; });
            cells_ = split_cells(line_, separator == separators_.end() ? ' ' : *separator);
            if (!cells_.empty() && !is_comment(cells_[0])) return true;
        }
        return false;
    }

    const Cells& cells() const { return cells_; }
    /// A title or a header: it starts with no digit, and none of its cells is a number.
    bool is_text() const {
        return !is_digit(trimmed(line_).front()) &&
               std::ranges::none_of(cells_, [](std::string_view cell) { return to_number(cell).has_value(); });
    }

    double coordinate(size_t column) {
        if (const size_t at = cells_[column].find_first_of(".,"); at != std::string::npos) {
            if (decimal_mark_ != 0 && decimal_mark_ != cells_[column][at])
                refuse(
                    fmt::format("'{}' has another decimal mark than the numbers before it; save the file without "
                                "thousands separators",
                                excerpt(cells_[column])));
            decimal_mark_ = cells_[column][at];
        }
        const auto value = to_number(cells_[column]);
        if (!value) refuse(fmt::format("'{}' is not a number", excerpt(cells_[column])));
        if (std::abs(*value) > farthest_coordinate)
            refuse(fmt::format("{} is too far for a position in pixels", *value));
        return *value;
    }

    [[noreturn]] void refuse(std::string_view reason) const {
        throw InputError(fmt::format("{}: {}", source_.where(line_.data()), reason));
    }

private:
    io::TableText source_;
    std::string_view rest_;
    std::string_view separators_;
    std::string_view line_;
    Cells cells_;
    char decimal_mark_ = 0;
};

/// Headers such as "x", "X (px)", "x_px" and "COORDINATE_X" name an axis.
std::optional<size_t> find_axis(const Cells& header, std::string_view axis) {
    for (size_t column = 0; column < header.size(); ++column) {
        const std::string name = lower_case(header[column]);
        const Cells words = split(name, " _([");
        if (std::ranges::find(words, axis) != words.end()) return column;
    }
    return std::nullopt;
}

std::vector<Point> read_pairs(const std::string& path) {
    std::vector<Point> points;
    size_t x_column = 0;
    size_t y_column = 1;
    size_t columns = 2;
    for (Rows rows(path, ";\t,"); rows.next();) {
        if (points.empty() && rows.is_text()) {
            const auto x = find_axis(rows.cells(), "x");
            const auto y = find_axis(rows.cells(), "y");
            if (x && y && x != y) std::tie(x_column, y_column, columns) = std::tuple(*x, *y, rows.cells().size());
            continue;
        }
        if (rows.cells().size() > columns || rows.cells().size() <= std::max(x_column, y_column))
            rows.refuse(
                fmt::format("has {} values, not {}. Give x and y alone, or name their columns x and y in a "
                            "header; with decimal commas, part the values by semicolons",
                            rows.cells().size(), columns));
        if (points.size() == limits::points) rows.refuse(fmt::format("the limit is {} points", limits::points));
        points.push_back({rows.coordinate(x_column), rows.coordinate(y_column)});
    }
    return points;
}

struct Matrix {
    std::vector<double> values;  ///< row after row
    size_t columns = 0;
};

Matrix read_matrix(const std::string& path) {
    Matrix matrix;
    for (Rows rows(path, ";\t"); rows.next();) {
        if (matrix.values.empty() && rows.is_text()) continue;
        if (matrix.values.empty()) matrix.columns = rows.cells().size();
        if (rows.cells().size() != matrix.columns)
            rows.refuse(fmt::format("has {} values, but the first row has {}", rows.cells().size(), matrix.columns));
        if (matrix.values.size() >= limits::points) rows.refuse(fmt::format("the limit is {} points", limits::points));
        for (size_t column = 0; column < matrix.columns; ++column) matrix.values.push_back(rows.coordinate(column));
    }
    return matrix;
}

std::vector<Point> read_toolbox_grid(const std::string& x_path, const std::string& y_path) {
    const Matrix x = read_matrix(x_path);
    const Matrix y = read_matrix(y_path);
    if (x.columns != y.columns || x.values.size() != y.values.size())
        throw InputError(fmt::format("{} has {} values in {} columns, but {} has {} in {}", x_path, x.values.size(),
                                     x.columns, y_path, y.values.size(), y.columns));
    std::vector<Point> points;
    for (size_t column = 0; column < x.columns; ++column)
        for (size_t i = column; i < x.values.size(); i += x.columns) points.push_back({x.values[i], y.values[i]});
    return points;
}

}  // namespace

std::optional<std::string> y_partner(const std::string& path) {
    constexpr std::string_view ending = "x.dat";
    const std::string name = std::filesystem::path(path).filename();
    if (!name.ends_with("grid_x.dat") && !name.ends_with("gridx.dat") && !name.ends_with("validx.dat"))
        return std::nullopt;
    return path.substr(0, path.size() - ending.size()) + "y.dat";
}

std::vector<Point> read_points(const std::string& path) {
    const auto partner = y_partner(path);
    std::vector<Point> points = partner ? read_toolbox_grid(path, *partner) : read_pairs(path);
    if (points.empty()) throw InputError(fmt::format("{}: has no lines of numbers", path));
    return points;
}

std::vector<Point> make_grid(Region region, double step) {
    const double columns = std::floor((region.last.x - region.first.x) / step + 1e-9) + 1;
    const double rows = std::floor((region.last.y - region.first.y) / step + 1e-9) + 1;
    if (!(step > 0 && columns >= 1 && rows >= 1 && columns * rows <= limits::points))
        throw InputError(fmt::format("a grid of step {} from ({}, {}) to ({}, {}) must have 1 to {} points", step,
                                     region.first.x, region.first.y, region.last.x, region.last.y, limits::points));
    std::vector<Point> points;
    for (int column = 0; column < columns; ++column)
        for (int row = 0; row < rows; ++row)
            points.push_back({region.first.x + column * step, region.first.y + row * step});
    return points;
}

Region trackable_region(Shape shape, int half_size) {
    const double margin = 2 * half_size;
    return {{margin + 1, margin + 1}, {shape.width - margin, shape.height - margin}};
}

}  // namespace corral::tracking
