#include "core/flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/error.h"
#include "core/text.h"

namespace corral {
namespace {

constexpr size_t help_indent = 30;
constexpr size_t help_width = 100;

bool is_flag(std::string_view word) {
    return word.size() > 1 && word[0] == '-' && !is_digit(word[1]) && word[1] != '.';
}

/// What is left of a flag's name without the dashes, capitals and "=value" that people get wrong.
std::string plain_spelling(std::string_view name) {
    std::string plain = lower_case(name.substr(0, name.find('=')));
    std::erase_if(plain, [](char c) { return c == '-' || c == '_'; });
    return plain;
}

/// `head`, then `text` folded into a column on its right.
std::string two_columns(std::string head, std::string_view text) {
    std::string lines;
    std::string line = std::move(head);
    bool must_break = line.size() >= help_indent;
    for (const std::string_view word : split(text)) {
        if (must_break || line.size() + 1 + word.size() > help_width) lines += std::exchange(line, "") + '\n';
        must_break = false;
        line.resize(std::max(line.size() + 1, help_indent), ' ');
        line += word;
    }
    return lines + line + '\n';
}

}  // namespace

void Flags::declare(std::string_view line) {
    line = trimmed(line);
    if (line.starts_with("==")) {
        section_ = trimmed(split(line, "=").at(0));
        return;
    }
    const size_t help_start = line.starts_with(':') ? 0 : line.find(" :");
    const std::string_view syntax = line.substr(0, help_start);
    if (const std::vector<std::string_view> words = split(syntax, " \t;,"); !words.empty()) {
        const std::span rest = std::span(words).subspan(1);
        if (words[0] == "alias")
            latest().names.insert(latest().names.end(), rest.begin(), rest.end());
        else if (words[0] == "requires")
            latest().needs.insert(latest().needs.end(), rest.begin(), rest.end());
        else if (words[0] == "where")
            declare_choices(rest);
        else
            declare_flag(syntax);
    }
    if (help_start != std::string_view::npos)
        latest().help += fmt::format(" {}", line.substr(line.find(':', help_start) + 1));
}

void Flags::declare_flag(std::string_view syntax) {
    Flag flag;
    flag.section = section_;
    flag.group = flags_.size();
    flag.optional = syntax.find('[') != std::string_view::npos;
    for (const std::string_view word : split(syntax, " \t[]")) {
        if (word == "or") {
            flag.group = latest().group;
        } else if (is_flag(word) && !find(word)) {
            flag.names.emplace_back(word);
        } else if (word == "<...>") {
            flag.takes_list = true;
        } else if (word.starts_with('<') && word.ends_with('>')) {
            const std::string_view inside = word.substr(1, word.size() - 2);
            const size_t equals = inside.find('=');
            Argument& argument = flag.arguments.emplace_back();
            argument.name = inside.substr(0, equals);
            if (equals == std::string_view::npos) continue;
            std::erase(argument.fallback.emplace(inside.substr(equals + 1)), '"');
        } else {
            throw std::logic_error(fmt::format("cannot declare {} in: {}", word, syntax));
        }
    }
    if (flag.names.empty()) throw std::logic_error(fmt::format("no flag in: {}", syntax));
    flags_.push_back(std::move(flag));
}

void Flags::declare_choices(std::span<const std::string_view> words) {
    for (Argument& argument : latest().arguments) {
        if (words.empty() || words[0] != "<" + argument.name + ">") continue;
        argument.choices.assign(words.begin() + 1, words.end());
        return;
    }
    throw std::logic_error("`where` names no argument of " + latest().names[0]);
}

Flags::Flag& Flags::latest() {
    if (flags_.empty()) throw std::logic_error("a declaration must begin with a flag");
    return flags_.back();
}

std::optional<size_t> Flags::find(std::string_view name) const {
    for (size_t i = 0; i < flags_.size(); ++i)
        if (is_among(name, flags_[i].names)) return i;
    return std::nullopt;
}

const Flags::Flag& Flags::declared(std::string_view name) const {
    const auto position = find(name);
    if (!position) throw std::logic_error(fmt::format("{} was not declared", name));
    return flags_[*position];
}

void Flags::refuse_unknown(std::string_view name) const {
    for (const Flag& flag : flags_)
        for (const std::string& known : flag.names)
            if (plain_spelling(known) == plain_spelling(name))
                throw InputError(fmt::format("unknown flag {}; write {}{}", excerpt(name), known,
                                             name.find('=') == name.npos ? "" : ", a space, and the value"));
    throw InputError(fmt::format("unknown flag {}; --help lists the flags", excerpt(name)));
}

void Flags::parse(std::span<const std::string> arguments) {
    const auto open = [&](std::string_view name) {
        const auto position = find(name);
        if (!position) refuse_unknown(name);
        if (std::exchange(flags_[*position].given, true)) throw InputError(fmt::format("{} is given twice", name));
        return &flags_[*position];
    };
    Flag* current = nullptr;
    for (const std::string& word : arguments) {
        // The value of --help is the name of a flag.
        const bool is_topic = current != nullptr && is_among("--help", current->names) && current->values.empty();
        if (is_flag(word) && !is_topic) {
            current = open(word);
            continue;
        }
        if (current == nullptr && !find("-i")) throw InputError(fmt::format("'{}' follows no flag", excerpt(word)));
        if (current == nullptr) current = open("-i");
        current->values.push_back(word);
    }
}

void Flags::check() const {
    for (const Flag& flag : flags_) {
        if (!flag.given) continue;
        check_values(flag);
        for (const std::string& needed : flag.needs)
            if (!given(needed)) throw InputError(fmt::format("{} needs {} too", flag.names[0], needed));
    }
    for (const Flag& flag : flags_) check_group(flag);
}

void Flags::check_group(const Flag& flag) const {
    std::vector<std::string> members;
    std::vector<std::string> present;
    for (const Flag& other : flags_) {
        if (other.group != flag.group) continue;
        members.push_back(other.names[0]);
        if (other.given) present.push_back(other.names[0]);
    }
    if (present.size() > 1) throw InputError(fmt::format("{} exclude each other", joined(present, " and ")));
    if (present.empty() && !flag.optional)
        throw InputError(fmt::format("{} is missing; --help describes it", joined(members, " or ")));
}

void Flags::check_values(const Flag& flag) {
    const std::string& name = flag.names[0];
    const size_t expected = flag.arguments.size();
    if (!flag.takes_list && flag.values.size() > expected)
        throw InputError(fmt::format("{} takes {} value{}, so '{}' is one too many", name, expected,
                                     expected == 1 ? "" : "s", excerpt(flag.values[expected])));
    for (size_t i = 0; i < expected; ++i) {
        const Argument& argument = flag.arguments[i];
        if (i >= flag.values.size()) {
            if (!argument.fallback) throw InputError(fmt::format("{} lacks its value <{}>", name, argument.name));
        } else if (!argument.choices.empty() && !is_among(flag.values[i], argument.choices)) {
            throw InputError(fmt::format("{}: '{}' is not one of {}", name, excerpt(flag.values[i]),
                                         joined(argument.choices, ", ")));
        }
    }
}

std::string Flags::text(std::string_view name, size_t position) const {
    const Flag& flag = declared(name);
    if (position < flag.values.size()) return flag.values[position];
    if (position < flag.arguments.size() && flag.arguments[position].fallback)
        return *flag.arguments[position].fallback;
    throw InputError(fmt::format("{} lacks a value", name));
}

double Flags::number(std::string_view name, size_t position) const {
    const std::string value = text(name, position);
    if (const auto parsed = parse_number(value)) return *parsed;
    throw InputError(fmt::format("{}: '{}' is not a number", name, excerpt(value)));
}

int Flags::integer(std::string_view name, size_t position) const {
    const double value = number(name, position);
    if (std::abs(value) > std::numeric_limits<int>::max())
        throw InputError(fmt::format("{}: {} is too large", name, value));
    return static_cast<int>(value);
}

std::string Flags::describe(const Flag& flag) {
    std::string head = fmt::format("  {}", joined(flag.names, ", "));
    std::string help = flag.help;
    for (const Argument& argument : flag.arguments) {
        const bool has_default = argument.fallback && !argument.fallback->empty();
        head += fmt::format(" <{}{}>", argument.name, has_default ? "=" + *argument.fallback : "");
        if (!argument.choices.empty()) help += fmt::format(" [{}]", joined(argument.choices, "|"));
    }
    if (flag.takes_list) head += " <...>";
    return two_columns(head, help);
}

std::string Flags::help() const {
    std::string text;
    std::string_view section;
    for (const Flag& flag : flags_) {
        if (flag.section != section) text += fmt::format("\n{}:\n", flag.section);
        section = flag.section;
        text += describe(flag);
    }
    return text;
}

std::string Flags::help(std::string_view name) const {
    for (const Flag& flag : flags_)
        for (const std::string& known : flag.names)
            if (plain_spelling(known) == plain_spelling(name)) return describe(flag);
    refuse_unknown(name);
}

}  // namespace corral
