#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace corral {

/// The flags of a program, declared and given in Xmipp's syntax. The lines of a declaration are:
///
///     == Title ==
///     -i <file> : required, and this is its help
///     [--size <x> <y=1>] : optional; `y` has a default, which also holds when the flag is absent
///     : more help
///     [--list <...>] : any number of values, last
///     or --other : exactly one of this flag and the one before, or at most one if they are optional
///     alias -s;
///     requires --other;
///     where <x> small large
///
/// A faulty declaration throws std::logic_error, and a faulty command line InputError.
class Flags {
public:
    void declare(std::string_view line);

    /// Refuses unknown and repeated flags. A leading bare value belongs to -i.
    void parse(std::span<const std::string> arguments);
    /// Refuses missing flags, flags that exclude each other, and wrong values.
    void check() const;

    bool given(std::string_view name) const { return declared(name).given; }
    /// What was given, else the default.
    std::string text(std::string_view name, size_t position = 0) const;
    double number(std::string_view name, size_t position = 0) const;
    /// A fraction is dropped, because Scipion writes counts as 2.000000.
    int integer(std::string_view name, size_t position = 0) const;
    const std::vector<std::string>& list(std::string_view name) const { return declared(name).values; }

    std::string help() const;
    std::string help(std::string_view name) const;

private:
    struct Argument {
        std::string name;
        std::optional<std::string> fallback;
        std::vector<std::string> choices;
    };
    struct Flag {
        std::vector<std::string> names;
        std::string section;
        std::string help;
        std::vector<Argument> arguments;
        std::vector<std::string> needs;
        size_t group = 0;  ///< shared by flags that exclude each other
        bool optional = false;
        bool takes_list = false;

        bool given = false;
        std::vector<std::string> values;
    };

    void declare_flag(std::string_view syntax);
    void declare_choices(std::span<const std::string_view> words);
    Flag& latest();
    std::optional<size_t> find(std::string_view name) const;
    const Flag& declared(std::string_view name) const;
    [[noreturn]] void refuse_unknown(std::string_view name) const;
    void check_group(const Flag& flag) const;
    static void check_values(const Flag& flag);
    static std::string describe(const Flag& flag);

    std::vector<Flag> flags_;
    std::string section_ = "Options";
};

}  // namespace corral
