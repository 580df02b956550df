#include "core/xmipp_program.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <new>
#include <thread>

#include "core/error.h"

namespace corral {
namespace {

void print_line(std::FILE* stream, const std::string& line) {
    std::fputs((line + '\n').c_str(), stream);
    std::fflush(stream);
}

}  // namespace

int XmippProgram::tryRun(const std::vector<std::string>& command) {
    std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on file sizes is reported like a full disk
    try {
        name_ = command.at(0).substr(command.at(0).find_last_of('/') + 1);
        defineParams();
        defineBuiltIns();
        dispatch({command.begin() + 1, command.end()});
        return EXIT_SUCCESS;
    } catch (const std::bad_alloc&) {
        showError("the host is out of memory");
    } catch (const std::exception& error) {
        showError(error.what());
    }
    return EXIT_FAILURE;
}

void XmippProgram::runAndExit(int argc, const char* const* argv) {
    const int status = tryRun({argv, argv + argc});
    std::fflush(nullptr);
    std::_Exit(status);
}

void XmippProgram::defineBuiltIns() {
    addParamsLine("== Common ==");
    addParamsLine("[-v <level=1>] : 0 prints only warnings and errors; 2 adds details and times");
    addParamsLine("alias --verbose;");
    addParamsLine("[-h <flag=\"\">] : Describe all flags, or one");
    addParamsLine("alias --help --more;");
    addParamsLine("[--version] : Print the version");
    addParamsLine("[--xmipp_validate_params] : Check the flags and stop");
}

void XmippProgram::dispatch(const std::vector<std::string>& arguments) {
    flags_.parse(arguments);
    if (arguments.empty() || checkParam("--help")) return showHelp();
    if (checkParam("--version")) return say(name_ + " (Corral) " CORRAL_VERSION);
    flags_.check();
    verbose_ = getIntParam("-v");
    readParams();
    if (!checkParam("--xmipp_validate_params")) run();
}

void XmippProgram::showError(const std::string& message) const {
    // Time for the first process to fail in the same way, say so, and end this one.
    if (isFollower()) std::this_thread::sleep_for(std::chrono::seconds(2));
    print_line(stderr, fmt::format("{}: error: {}", name_, message));
}

void XmippProgram::showHelp() const {
    if (isFollower()) return;
    const std::string topic = getParam("--help");
    const std::string text = topic.empty() ? fmt::format("{}\n{}{}{}{}", name_, usage_, flags_.help(),
                                                         examples_.empty() ? "" : "\nExamples:\n", examples_)
                                           : flags_.help(topic);
    std::fputs(text.c_str(), stdout);
}

void XmippProgram::addExampleLine(const std::string& purpose, const std::string& arguments) {
    examples_ += fmt::format("  {}:\n    {} {}\n", purpose, name_, arguments);
}

int XmippProgram::getIntParamAtLeast(const std::string& flag, int least) const {
    getDoubleParamAtLeast(flag, least);
    return getIntParam(flag);
}

double XmippProgram::getDoubleParamAtLeast(const std::string& flag, double least) const {
    const double value = getDoubleParam(flag);
    if (value < least) throw InputError(fmt::format("{} must be at least {}, not {}", flag, least, value));
    return value;
}

std::optional<double> XmippProgram::getPositiveParamIfGiven(const std::string& flag) const {
    if (!checkParam(flag)) return std::nullopt;
    const double value = getDoubleParam(flag);
    if (value <= 0) throw InputError(fmt::format("{} must be above 0, not {}", flag, value));
    return value;
}

void XmippProgram::say(const std::string& line, int level) const {
    if (verbose() >= level) print_line(stdout, line);
}

void XmippProgram::warn(const std::string& line) const {
    if (!isFollower()) print_line(stderr, fmt::format("{}: warning: {}", name_, line));
}

ProgressBar XmippProgram::progressBar(size_t total, const std::string& unit) const {
    return {total, unit, verbose() > 0 ? stdout : nullptr, !rank_ && isatty(STDOUT_FILENO) != 0};
}

}  // namespace corral
