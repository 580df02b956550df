#include "io/table_file.h"

#include <fmt/core.h>
#include <regex.h>

#include <algorithm>

#include "core/error.h"
#include "core/parallel.h"
#include "core/text.h"
#include "io/file.h"
#include "io/old_tables.h"
#include "io/size_limits.h"

namespace corral::io {
namespace {

constexpr std::string_view xmipp_mark = "XMIPP_STAR_1";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// A keyword stands alone on its line: "data_1/a.spi 1" is a row.
bool is_keyword_line(std::string_view line, std::string_view keyword) {
    if (!line.starts_with(keyword)) return false;
    take_token(line);
    line = trimmed(line);
    return line.empty() || line[0] == '#';
}

bool is_star(const std::string& path, std::string_view text) {
    const std::string extension = extension_of(path);
    if (extension == "xmd" || extension == "star") return true;
    while (!text.empty()) {
        const std::string_view line = take_line(text);
        if (line.find(xmipp_mark) != std::string_view::npos) return true;
        if (!line.empty() && line[0] != '#') return is_keyword_line(line, "data_");
    }
    return false;
}

std::string head_of(const File& file) {
    std::string head(std::min<uint64_t>(file.size(), 256), '\0');
    file.read(0, head.data(), head.size());
    return head;
}

std::vector<size_t> matching(const std::vector<std::string>& names, const std::string& pattern) {
    std::vector<size_t> positions;
    regex_t expression;
    if (regcomp(&expression, (pattern + "$").c_str(), REG_EXTENDED | REG_NOSUB) != 0) return positions;
    const std::unique_ptr<regex_t, void (*)(regex_t*)> release(&expression, regfree);
    for (size_t i = 0; i < names.size(); ++i)
        if (regexec(&expression, names[i].c_str(), 0, nullptr, 0) == 0) positions.push_back(i);
    return positions;
}

std::string_view unmarked(std::string_view text) {
    return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

}  // namespace

TableText TableText::read(const std::string& path) {
    const File file = File::open(path);
    const size_t size = file.size();
    if (head_of(file).find('\0') != std::string::npos)
        throw InputError(fmt::format("{}: is not a table: it is binary, or text in another encoding than UTF-8", path));
    if (size > limits::table_bytes)
        throw InputError(fmt::format("{}: is larger than the limit of {} GiB", path, limits::table_bytes >> 30));
    const std::shared_ptr<char[]> bytes = std::make_unique_for_overwrite<char[]>(size);
    parallel_ranges(size, size_t{8} << 20,
                    [&](size_t first, size_t last) { file.read(first, bytes.get() + first, last - first); });
    return {path, bytes, unmarked({bytes.get(), size})};
}

TableFile TableFile::read(const std::string& path) { return TableFile(TableText::read(path)); }

TableFile::TableFile(TableText source) : source_(std::move(source)) {
    source_.text = unmarked(source_.text);
    if (trimmed(source_.text).empty()) throw InputError(fmt::format("{}: is empty", source_.file));
    if (std::string_view rest = source_.text; take_line(rest).find('\r') != std::string_view::npos)
        throw InputError(fmt::format(
            "{}: its lines end in a carriage return alone; save it with Unix or Windows line ends", source_.file));
    if (is_star(source_.file, source_.text)) {
        parse_star();
    } else {
        OldTable old = parse_old_table(source_);
        source_ = TableText::generate(source_.file, std::move(old.rows));
        Block& block = blocks_.emplace_back(Block{"noname", std::move(old.labels), {}, true});
        for (std::string_view rest = source_.text; !rest.empty();) block.lines.push_back(take_line(rest));
    }
    if (blocks_.empty()) throw InputError(fmt::format("{}: is not a table: it has no data_ line", source_.file));
}

void TableFile::parse_star() {
    for (std::string_view rest = source_.text; !rest.empty();) {
        std::string_view line = take_line(rest);
        if (line.empty() || line[0] == '#') continue;
        if (is_keyword_line(line, "data_")) {
            blocks_.emplace_back().name = take_token(line).substr(5);
            continue;
        }
        const auto refuse = [&](std::string_view cause) {
            throw InputError(fmt::format("{}: {}: \"{}\"", source_.where(line.data()), cause, excerpt(line)));
        };
        if (blocks_.empty()) refuse("expected a data_ line");
        Block& block = blocks_.back();
        if (is_keyword_line(line, "loop_")) {
            if (!block.labels.empty()) refuse("a block can hold only one table");
            block.is_loop = true;
        } else if (line[0] == '_' && (!block.is_loop || block.lines.empty())) {
            add_label(block, line);
        } else if (!block.is_loop || block.labels.empty()) {
            refuse("expected loop_ and labels before the rows");
        } else if (block.lines.size() == limits::rows) {
            refuse(fmt::format("the limit is {} rows", limits::rows));
        } else {
            block.lines.push_back(line);
        }
    }
}

void TableFile::add_label(Block& block, std::string_view line) const {
    block.labels.emplace_back(take_token(line).substr(1));
    if (block.is_loop) return;
    const std::string_view value = take_token(line);
    if (value.empty())
        throw InputError(fmt::format("{}: {} has no value; is loop_ missing?", source_.where(value.data()),
                                     excerpt(block.labels.back())));
    block.lines.push_back(value);
}

std::vector<std::string> TableFile::block_names() const {
    std::vector<std::string> names;
    names.reserve(blocks_.size());
    for (const Block& block : blocks_) names.push_back(block.name);
    return names;
}

Table TableFile::block(size_t position) const {
    const Block& block = blocks_.at(position);
    if (block.is_loop || block.labels.empty()) return {source_, block.name, block.labels, block.lines};
    std::string row;
    for (const std::string_view value : block.lines) row.append(value).push_back(' ');
    return Table::generate(source_.file, block.name, block.labels, std::move(row));
}

Table TableFile::block(const std::string& pattern) const {
    const std::vector<std::string> names = block_names();
    if (const auto exact = std::find(names.begin(), names.end(), pattern); exact != names.end())
        return block(exact - names.begin());
    const std::vector<size_t> positions = matching(names, pattern);
    if (positions.empty())
        throw InputError(fmt::format("{}: has no block {}; it has: {}", source_.file, pattern, excerpt(joined(names))));
    return pattern.find_first_of(".[*+") == std::string::npos ? block(positions[0]) : concatenated(positions);
}

Table TableFile::concatenated(const std::vector<size_t>& positions) const {
    // Xmipp writes an empty block without its labels.
    const auto labelled = std::ranges::find_if(positions, [&](size_t at) { return !blocks_[at].labels.empty(); });
    const Block& first = blocks_[labelled == positions.end() ? positions[0] : *labelled];
    std::string rows;
    for (const size_t position : positions) {
        const Table part = block(position);
        if (part.size() == 0) continue;
        std::vector<size_t> columns;
        for (const std::string& label : first.labels) {
            const auto column = part.find(label);
            if (!column)
                throw InputError(fmt::format("{}: block {} has no column {}", source_.file, part.name(), label));
            columns.push_back(*column);
        }
        for (size_t row = 0; row < part.size(); ++row) {
            for (const size_t column : columns) rows.append(part.token(row, column)).push_back(' ');
            rows.push_back('\n');
        }
    }
    return Table::generate(source_.file, first.name, first.labels, std::move(rows));
}

std::optional<Table> TableFile::block_with(const std::vector<std::string_view>& labels) const {
    for (size_t position = 0; position < blocks_.size(); ++position) {
        const std::vector<std::string>& own = blocks_[position].labels;
        if (std::find_first_of(own.begin(), own.end(), labels.begin(), labels.end()) != own.end())
            return block(position);
    }
    return std::nullopt;
}

bool is_table_file(const std::string& path) {
    if (is_among(extension_of(path), {"xmd", "star", "doc", "sel", "ctfdat", "ctfparam", "pos"})) return true;
    if (!file_exists(path)) return false;
    const std::string head = head_of(File::open(path));
    return head.find(xmipp_mark) < head.find('\n');
}

BlockName parse_block_name(const std::string& name) {
    // Folders may have an @ in their names; blocks have no slash in theirs.
    const size_t at = name.find_first_of("@/");
    if (at == std::string::npos || name[at] != '@' || file_exists(name)) return {"", name};
    return {name.substr(0, at), name.substr(at + 1)};
}

Table read_table(const std::string& name) {
    const auto [block, path] = parse_block_name(name);
    const TableFile file = TableFile::read(path);
    return block.empty() ? file.block(0) : file.block(block);
}

}  // namespace corral::io
