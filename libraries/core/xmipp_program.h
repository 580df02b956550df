#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/flags.h"
#include "core/progress_bar.h"

namespace corral {

/// The base of every program, with the method names of Xmipp's own. It provides --help, --version and -v, and turns
/// any exception into one message and exit status 1.
class XmippProgram {
public:
    XmippProgram() = default;
    XmippProgram(const XmippProgram&) = delete;
    XmippProgram& operator=(const XmippProgram&) = delete;
    virtual ~XmippProgram() = default;

    /// defineParams, readParams, then run. `command` begins with the program's name. Returns the exit status.
    int tryRun(const std::vector<std::string>& command);
    /// All that main() need do. It ends the process without destroying the program: giving back a GPU's memory piece
    /// by piece can take longer than the work did.
    [[noreturn]] void runAndExit(int argc, const char* const* argv);

protected:
    virtual void defineParams() = 0;
    virtual void readParams() = 0;
    /// Says what is about to be done. As in Xmipp, it is for run() to call it.
    virtual void show() const {}
    virtual void run() = 0;

    void addUsageLine(const std::string& line) { usage_ += "  " + line + '\n'; }
    /// Flags describes the syntax.
    void addParamsLine(const std::string& line) { flags_.declare(line); }
    /// `arguments` is a command line without the program's name.
    void addExampleLine(const std::string& purpose, const std::string& arguments);

    bool checkParam(const std::string& flag) const { return flags_.given(flag); }
    std::string getParam(const std::string& flag, size_t position = 0) const { return flags_.text(flag, position); }
    int getIntParam(const std::string& flag, size_t position = 0) const { return flags_.integer(flag, position); }
    double getDoubleParam(const std::string& flag, size_t position = 0) const { return flags_.number(flag, position); }
    const std::vector<std::string>& getListParam(const std::string& flag) const { return flags_.list(flag); }
    /// These two refuse a value below `least`.
    int getIntParamAtLeast(const std::string& flag, int least) const;
    double getDoubleParamAtLeast(const std::string& flag, double least) const;
    /// Nothing if the flag is absent; refuses a value that is not above 0.
    std::optional<double> getPositiveParamIfGiven(const std::string& flag) const;

    /// 0 is silent, 1 is the default, and 2 adds details such as times.
    int verbose() const { return isFollower() ? 0 : verbose_; }
    /// Prints a line on standard output, if verbose() is at least `level`.
    void say(const std::string& line, int level = 1) const;
    /// Prints a line on standard error, even at -v 0.
    void warn(const std::string& line) const;
    ProgressBar progressBar(size_t total, const std::string& unit) const;

    /// For a process that mpirun started. Its output looks like a terminal even when it ends in a log file, so progress
    /// comes in whole lines. All ranks but the first print nothing but an error that the first does not have too.
    void runAsRank(size_t index) { rank_ = index; }

private:
    bool isFollower() const { return rank_.value_or(0) > 0; }
    void defineBuiltIns();
    void showHelp() const;
    void showError(const std::string& message) const;
    void dispatch(const std::vector<std::string>& arguments);

    std::string name_;
    std::string usage_;
    std::string examples_;
    Flags flags_;
    int verbose_ = 1;
    std::optional<size_t> rank_;
};

}  // namespace corral
