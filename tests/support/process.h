#pragma once

#include <sys/resource.h>

#include <cstdio>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

namespace corral::testing {

struct Finished {
    int status = 0;  ///< the exit status, or 128 plus the signal
    std::string out;
    std::string err;
};
std::ostream& operator<<(std::ostream& stream, const Finished& finished);

struct Surroundings {
    std::vector<std::string> environment = {};  ///< NAME=value, on top of ours
    rlim_t most_file_bytes = RLIM_INFINITY;     ///< the nearest thing to a full disk
    rlim_t most_open_files = RLIM_INFINITY;
};

/// A child process in the working folder. The program is one of ours if we built one of that name, else from the PATH.
class Process {
public:
    explicit Process(std::vector<std::string> command, const Surroundings& surroundings = {});

    /// What it has printed on standard output so far.
    std::string output() const;
    void kill() const;
    Finished wait() const;

private:
    using Capture = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

    Capture out_{std::tmpfile(), std::fclose};
    Capture err_{std::tmpfile(), std::fclose};
    int id_ = 0;
};

/// The words of a command line. Quotes hold spaces together; nothing else is special.
std::vector<std::string> words_of(std::string_view command);

inline Finished run_program(std::string_view command, const Surroundings& surroundings = {}) {
    return Process(words_of(command), surroundings).wait();
}

bool is_on_path(const std::string& program);

}  // namespace corral::testing
