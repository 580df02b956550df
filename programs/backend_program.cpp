#include "programs/backend_program.h"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"

namespace corral {
namespace {

constexpr std::array<std::string_view, 3> backend_names{"auto", "cpu", "cuda"};  // in the order of BackendKind
constexpr int most_threads = 1024;
constexpr size_t most_gpus = 64;

std::vector<int> parse_gpus(const std::vector<std::string>& values) {
    std::vector<int> gpus;
    for (const std::string& value : values) {
        for (const std::string_view item : split(value, ", ")) {
            const auto gpu = parse_count(item);
            if (!gpu || *gpu >= most_gpus)
                throw InputError(fmt::format("--dev: '{}' is not the number of a GPU", excerpt(item)));
            gpus.push_back(static_cast<int>(*gpu));
        }
    }
    if (gpus.size() > most_gpus) throw InputError(fmt::format("--dev takes at most {} GPUs", most_gpus));
    return gpus;
}

}  // namespace

void BackendProgram::defineDeviceParams() {
    addParamsLine("== Devices ==");
    addParamsLine(fmt::format("[--backend <kind={}>] : Where to compute; auto takes a GPU if there is one",
                              backend_names.at(static_cast<size_t>(default_))));
    addParamsLine("where <kind> auto cpu cuda");
    addParamsLine("[--thr <n=-1>] : CPU threads; -1 means all cores");
    addParamsLine("[--dev <...>] : GPUs, counted from 0, as in `0 1` or `0,1`; the default is 0");
}

void BackendProgram::readDeviceParams() {
    request_ = {.kind = choice_named<BackendKind>(getParam("--backend"), backend_names),
                .gpus = parse_gpus(getListParam("--dev")),
                .threads = getIntParam("--thr"),
                .neighbours = request_.neighbours};
    if (request_.threads < 1 && request_.neighbours)
        request_.threads = std::max(1, omp_get_max_threads() / request_.neighbours->on_same_cores);
    if (request_.threads > most_threads) throw InputError(fmt::format("--thr must be at most {}", most_threads));
    if (request_.threads > 0) omp_set_num_threads(request_.threads);
}

const Devices& BackendProgram::devices() {
    if (!devices_) devices_.emplace(request_);
    return *devices_;
}

}  // namespace corral
