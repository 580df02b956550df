#include "io/old_tables.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/text.h"
#include "io/labels.h"

namespace corral::io {
namespace {

constexpr std::string_view document_mark = "Headerinfo columns:";

// Each line holds an image, then 1 or -1.
OldTable parse_selection(const TableText& source) {
    OldTable table{{"image", "enabled"}, {}};
    for (std::string_view rest = source.text; !rest.empty();) {
        std::string_view line = take_line(rest);
        if (line.empty() || line[0] == ';' || line[0] == '#') continue;
        const std::string_view image = take_token(line);
        const std::string_view enabled = line.empty() ? "1" : trimmed(line);
        if (!parse_number(enabled))
            throw InputError(fmt::format("{}: expected an image, then 1 or -1", source.where(image.data())));
        table.rows += fmt::format("{} {}\n", image, enabled);
    }
    return table;
}

// The header lists "label (1), label (2)". Each row is a line "; image", then a line "key count values".
OldTable parse_document(const TableText& source, std::string_view header, std::string_view rest) {
    OldTable table{{"image"}, {}};
    for (const std::string_view word : split(header, " \t,"))
        if (word[0] != '(') table.labels.emplace_back(current_label(word.substr(0, word.find('('))));
    std::string_view image;
    while (!rest.empty()) {
        std::string_view line = take_line(rest);
        if (line.empty()) continue;
        if (line[0] == ';') {
            image = trimmed(line.substr(1));
            continue;
        }
        if (image.empty())
            throw InputError(fmt::format("{}: no \"; image\" line comes before this row", source.where(line.data())));
        take_token(line);
        take_token(line);
        table.rows += fmt::format("{}{}\n", to_token(image), line);
        image = {};
    }
    return table;
}

}  // namespace

OldTable parse_old_table(const TableText& source) {
    std::string_view rest = source.text;
    const std::string_view first_line = take_line(rest);
    const size_t mark = first_line.find(document_mark);
    if (mark == std::string_view::npos) return parse_selection(source);
    return parse_document(source, first_line.substr(mark + document_mark.size()), rest);
}

}  // namespace corral::io
