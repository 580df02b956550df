#include "tracking/frame_names.h"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "core/error.h"
#include "core/text.h"
#include "io/file.h"
#include "io/image_name.h"
#include "io/table.h"

namespace corral::tracking {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

/// Removes the leading number, and returns it without its leading zeros.
std::string_view take_number(std::string_view& text) {
    const std::string_view digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
    text.remove_prefix(digits.size());
    return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

Names sorted(Names names) {
    std::ranges::sort(names);
    std::ranges::stable_sort(names, in_numeric_order);
    return names;
}

Names matching(const std::string& pattern) {
    glob_t found{};
    glob(pattern.c_str(), 0, nullptr, &found);
    Names names(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return names;
}

/// A folder may also hold the results of earlier runs, such as a plot.
Names pictures_in(const std::string& folder) {
    Names tiffs;
    Names pngs;
    for (const fs::path& path : fs::directory_iterator(folder)) {
        if (path.filename().string().starts_with('.')) continue;
        const auto format = io::image_format(io::extension_of(path.string()));
        if (format == io::ImageFormat::tiff) tiffs.push_back(path);
        if (format == io::ImageFormat::png) pngs.push_back(path);
    }
    return tiffs.size() >= pngs.size() ? tiffs : pngs;
}

Names listed_in(const std::string& path) {
    const io::TableText list = io::TableText::read(path);
    Names names;
    for (std::string_view rest = list.text; !rest.empty();) {
        const std::string name(io::take_line(rest));
        if (name.empty() || name.starts_with('#')) continue;
        const fs::path beside = fs::path(path).parent_path() / name;
        names.push_back(io::file_exists(beside) ? beside.string() : name);
    }
    return names;
}

/// Shells sort by bytes or, in most locales, by letters and digits alone.
bool is_shell_expansion(const Names& names) {
    const auto letters_and_digits = [](const std::string& name) {
        std::string key = lower_case(name);
        std::erase_if(key, [](unsigned char c) { return std::ispunct(c) != 0; });
        return key;
    };
    if (names.size() < 3 || !(std::ranges::is_sorted(names) || std::ranges::is_sorted(names, {}, letters_and_digits)))
        return false;
    std::string_view start = names.front();
    std::string_view end = names.front();
    for (const std::string& name : names) {
        while (!name.starts_with(start)) start.remove_suffix(1);
        while (!name.ends_with(end)) end.remove_prefix(1);
    }
    return sorted(matching(fmt::format("{}*{}", start, end))) == sorted(names);
}

}  // namespace

bool in_numeric_order(std::string_view first, std::string_view second) {
    while (!first.empty() && !second.empty()) {
        if (is_digit(first.front()) && is_digit(second.front())) {
            const std::string_view one = take_number(first);
            const std::string_view other = take_number(second);
            if (one != other) return std::pair(one.size(), one) < std::pair(other.size(), other);
        } else {
            if (first.front() != second.front()) return first.front() < second.front();
            first.remove_prefix(1);
            second.remove_prefix(1);
        }
    }
    return first.size() < second.size();
}

FrameNames list_frames(const Names& arguments) {
    if (Names in_order = sorted(arguments); in_order != arguments && is_shell_expansion(arguments))
        return {std::move(in_order), {}, true};
    FrameNames frames;
    for (const std::string& argument : arguments) {
        const std::string extension = io::extension_of(argument);
        if (extension == "mat")
            throw InputError(fmt::format(
                "{}: MAT-files are not read; name the folder, or list the frames in a .txt file", argument));
        Names names{argument};
        std::error_code unreadable;  // left for the reader to report
        if (fs::is_directory(argument, unreadable)) {
            names = sorted(pictures_in(argument));
        } else if (extension == "txt" || extension == "lst") {
            names = listed_in(argument);
            frames.lists.push_back(argument);
        } else if (argument.find_first_of("*?[") != std::string::npos && !io::file_exists(argument)) {
            names = sorted(matching(argument));
        }
        if (names.empty()) throw InputError(fmt::format("{}: no frames were found there", argument));
        frames.images.insert(frames.images.end(), names.begin(), names.end());
    }
    return frames;
}

}  // namespace corral::tracking
