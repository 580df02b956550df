#include "tests/support/process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/text.h"
#include "io/file.h"
#include "io/table.h"
#include "tests/support/files.h"

namespace corral::testing {
namespace {

std::string contents(std::FILE* file) { return read_file("/proc/self/fd/" + std::to_string(fileno(file))); }

void lower_limit(int resource, rlim_t most) {
    const rlimit limit{most, most};
    if (most != RLIM_INFINITY) setrlimit(resource, &limit);
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Finished& finished) {
    return stream << "exit status " << finished.status << '\n' << finished.out << finished.err;
}

Process::Process(std::vector<std::string> command, const Surroundings& surroundings) {
    if (const std::string ours = programs_folder() + "/" + command.at(0); io::file_exists(ours)) command[0] = ours;
    command.insert(command.begin(), surroundings.environment.begin(), surroundings.environment.end());
    command.insert(command.begin(), "env");
    std::vector<char*> arguments;
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    id_ = fork();
    if (id_ < 0) io::throw_system_error(command[1], "start");
    if (id_ > 0) return;
    dup2(fileno(out_.get()), STDOUT_FILENO);
    dup2(fileno(err_.get()), STDERR_FILENO);
    lower_limit(RLIMIT_FSIZE, surroundings.most_file_bytes);
    lower_limit(RLIMIT_NOFILE, surroundings.most_open_files);
    execvp(arguments[0], arguments.data());
    _exit(127);
}

std::string Process::output() const { return contents(out_.get()); }

void Process::kill() const { ::kill(id_, SIGKILL); }

Finished Process::wait() const {
    int status = 0;
    waitpid(id_, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output(), contents(err_.get())};
}

std::vector<std::string> words_of(std::string_view command) {
    std::vector<std::string> words;
    for (std::string_view word = io::take_token(command); !word.empty(); word = io::take_token(command))
        words.emplace_back(word[0] == '\'' || word[0] == '"' ? word.substr(1, word.size() - 2) : word);
    return words;
}

bool is_on_path(const std::string& program) {
    const std::vector<std::string_view> folders = split(std::getenv("PATH"), ":");
    return std::any_of(folders.begin(), folders.end(),
                       [&](std::string_view folder) { return io::file_exists(std::string(folder) + "/" + program); });
}

}  // namespace corral::testing
