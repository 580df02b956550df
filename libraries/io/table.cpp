#include "io/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/parallel.h"
#include "core/text.h"
#include "io/labels.h"
#include "io/size_limits.h"

namespace corral::io {
namespace {

constexpr bool is_quote(char c) { return c == '\'' || c == '"'; }

const char* skip_blanks(const char* at, const char* end) {
    while (at != end && is_blank(*at)) ++at;
    return at;
}

// As in STAR, a quote closes only before a blank. One that never closes runs to the end of the line.
const char* token_end(const char* start, const char* end) {
    const char* at = start + 1;
    if (is_quote(*start)) {
        while (at != end && !(*at == *start && (at + 1 == end || is_blank(at[1])))) ++at;
        return at == end ? end : at + 1;
    }
    while (at != end && !is_blank(*at)) ++at;
    return at;
}

bool is_unclosed(std::string_view token) {
    return is_quote(token.front()) && (token.size() < 2 || token.back() != token.front());
}

}  // namespace

std::string_view take_token(std::string_view& line) {
    const char* end = line.data() + line.size();
    const char* start = skip_blanks(line.data(), end);
    const char* stop = start == end ? end : token_end(start, end);
    line = {stop, end};
    return {start, stop};
}

std::string_view take_line(std::string_view& text) {
    const size_t length = std::min(text.find('\n'), text.size());
    const std::string_view line = text.substr(0, length);
    text.remove_prefix(std::min(length + 1, text.size()));
    return trimmed(line);
}

bool is_reserved(std::string_view text) {
    return text.empty() || text[0] == '_' || text[0] == '#' || text.starts_with("data_") || text.starts_with("loop_");
}

std::string to_token(std::string_view text) {
    if (!is_reserved(text) && std::none_of(text.begin(), text.end(), [](char c) { return is_blank(c) || is_quote(c); }))
        return std::string(text);
    const bool has_single = text.find('\'') != std::string_view::npos;
    if (text.find('\n') == std::string_view::npos) {
        for (const char quote : std::string_view(has_single ? "\"'" : "'")) {
            std::string token = quote + std::string(text) + quote;
            if (std::string_view rest = token; take_token(rest).size() == token.size()) return token;
        }
    }
    throw InputError(fmt::format("\"{}\" cannot be written in a table: no quotes can hold it", excerpt(text)));
}

TableText TableText::generate(std::string file, std::string text) {
    const auto owner = std::make_shared<const std::string>(std::move(text));
    return {std::move(file), owner, *owner, true};
}

std::string TableText::where(const char* position) const {
    return fmt::format("{}, {} {}", file, generated ? "row" : "line", std::count(text.data(), position, '\n') + 1);
}

Table::Table(TableText source, std::string name, std::vector<std::string> labels, std::vector<std::string_view> lines)
    : source_(std::move(source)), name_(std::move(name)), labels_(std::move(labels)), lines_(std::move(lines)) {
    if (labels_.size() > limits::columns)
        throw InputError(fmt::format("{}: has {} columns; the limit is {}", file(), labels_.size(), limits::columns));
    for (auto label = labels_.begin(); label != labels_.end(); ++label)
        if (std::find(labels_.begin(), label, *label) != label)
            throw InputError(fmt::format("{}: has two columns named {}", file(), excerpt(*label)));
    // Checked first, so that the index is never larger than the text.
    for (size_t row = 0; row < size(); ++row)
        if (lines_[row].size() > limits::line_bytes || lines_[row].size() + 1 < 2 * labels_.size()) refuse_row(row);

    cell_starts_.resize(size() * labels_.size());
    parallel_for(
        size(), [this](size_t row) { index_row(row); }, 8192);
}

Table Table::generate(std::string file, std::string name, std::vector<std::string> labels, std::string rows) {
    TableText source = TableText::generate(std::move(file), std::move(rows));
    std::vector<std::string_view> lines;
    for (std::string_view rest = source.text; !rest.empty();) lines.push_back(take_line(rest));
    return {std::move(source), std::move(name), std::move(labels), std::move(lines)};
}

void Table::index_row(size_t row) {
    const size_t columns = labels_.size();
    std::string_view rest = lines_[row];
    for (size_t column = 0; column < columns; ++column) {
        const std::string_view cell = take_token(rest);
        if (cell.empty() || is_unclosed(cell)) refuse_row(row);
        cell_starts_[row * columns + column] = static_cast<uint16_t>(cell.data() - lines_[row].data());
    }
    if (const std::string_view surplus = take_token(rest); !surplus.empty() && surplus[0] != '#') refuse_row(row);
}

void Table::refuse_row(size_t row) const {
    std::string_view rest = lines_[row];
    if (rest.size() > limits::line_bytes)
        throw InputError(fmt::format("{}: is longer than the limit of {} bytes", where(row), limits::line_bytes));
    size_t values = 0;
    for (std::string_view cell = take_token(rest); !cell.empty(); cell = take_token(rest), ++values)
        if (is_unclosed(cell)) throw InputError(fmt::format("{}: a quote is never closed", where(row)));
    throw InputError(fmt::format("{}: has {} value{} for {} column{}{}", where(row), values, values == 1 ? "" : "s",
                                 labels_.size(), labels_.size() == 1 ? "" : "s",
                                 values > labels_.size() ? "; a value with spaces needs quotes" : ""));
}

std::optional<size_t> Table::find(std::string_view label) const {
    auto found = std::find(labels_.begin(), labels_.end(), label);
    if (found == labels_.end())
        found =
            std::find_if(labels_.begin(), labels_.end(), [&](const auto& own) { return current_label(own) == label; });
    return found == labels_.end() ? std::nullopt : std::optional<size_t>(found - labels_.begin());
}

std::string_view Table::token(size_t row, size_t column) const {
    const std::string_view line = lines_[row];
    const char* start = line.data() + cell_starts_[row * labels_.size() + column];
    return {start, token_end(start, line.data() + line.size())};
}

std::string_view Table::text(size_t row, size_t column) const {
    const std::string_view cell = token(row, column);
    return is_quote(cell[0]) ? cell.substr(1, cell.size() - 2) : cell;
}

double Table::number(size_t row, size_t column) const {
    if (const auto value = parse_number(trimmed(text(row, column)))) return *value;
    throw InputError(fmt::format("{}: {} is \"{}\", which is not a finite number", where(row), labels_[column],
                                 excerpt(text(row, column))));
}

int64_t Table::integer(size_t row, size_t column) const {
    const double value = number(row, column);
    if (std::abs(value) > 0x1p53)
        throw InputError(fmt::format("{}: {} is {}, which is too large", where(row), labels_[column], value));
    return static_cast<int64_t>(value);
}

std::string Table::where(size_t row) const { return source_.where(lines_[row].data()); }

}  // namespace corral::io
