#pragma once

#include <fmt/core.h>
#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>

#include "core/error.h"

namespace corral::io::hdf5 {

/// Held during every call: the library may have been built without thread safety, and would print its errors.
inline std::unique_lock<std::recursive_mutex> lock_library() {
    static std::recursive_mutex mutex;
    std::unique_lock lock(mutex);
    H5dont_atexit();  // its clean-up crashes on a file that could not be closed, as on a full disk
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    return lock;
}

/// Throws InputError with the library's own reason if `result` is a failure.
template <typename T>
T check(T result, const std::string& file, std::string_view action) {
    if (result >= 0) return result;
    std::string reason = "unknown error";
    const H5E_walk2_t keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) {
        if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
        return herr_t{0};
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
    std::erase(reason, '\n');
    throw InputError(fmt::format("{}: cannot {}: {}", file, action, reason));
}

/// Owns one of the library's identifiers.
class Id {
public:
    explicit Id(hid_t id) : id_(id) {}
    Id(Id&& other) noexcept : id_(other.release()) {}
    Id& operator=(Id&&) = delete;
    ~Id() {
        const auto lock = lock_library();
        if (id_ >= 0) H5Idec_ref(id_);
    }

    operator hid_t() const { return id_; }
    hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

private:
    hid_t id_;
};

}  // namespace corral::io::hdf5
