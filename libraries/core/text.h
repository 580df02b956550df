#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace corral {

/// Spaces, tabs, line ends and other control characters.
constexpr bool is_blank(char c) { return static_cast<unsigned char>(c) <= ' '; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
/// The pieces between any of the `separators`, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators = " \t");
std::string joined(const std::vector<std::string>& pieces, std::string_view separator = ", ");

template <typename Words = std::initializer_list<std::string_view>>
bool is_among(std::string_view word, const Words& words) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

/// Nothing unless the whole text is one finite number. The locale plays no part.
std::optional<double> parse_number(std::string_view text);
/// Nothing unless the whole text is decimal digits whose value fits.
std::optional<size_t> parse_count(std::string_view text);

/// The start of some input, fit to be quoted in a message.
std::string excerpt(std::string_view text);

}  // namespace corral
