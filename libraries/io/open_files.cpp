#include "io/open_files.h"

#include <sys/resource.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <unordered_map>

namespace corral::io {
namespace {

// Handles that leave are returned, so that they close after the lock is released.
class RecentFiles {
public:
    KeptOpen::Handle find(const KeptOpen* owner) {
        const std::scoped_lock lock(mutex_);
        const auto found = positions_.find(owner);
        if (found == positions_.end()) return nullptr;
        newest_first_.splice(newest_first_.begin(), newest_first_, found->second);
        return found->second->second;
    }

    KeptOpen::Handle add(const KeptOpen* owner, const KeptOpen::Handle& handle) {
        const std::scoped_lock lock(mutex_);
        if (positions_.contains(owner)) return nullptr;
        positions_[owner] = newest_first_.emplace(newest_first_.begin(), owner, handle);
        return newest_first_.size() > capacity_ ? take(newest_first_.back().first) : nullptr;
    }

    KeptOpen::Handle remove(const KeptOpen* owner) {
        const std::scoped_lock lock(mutex_);
        return take(owner);
    }

private:
    using Entries = std::list<std::pair<const KeptOpen*, KeptOpen::Handle>>;

    static size_t allowed_descriptors() {
        rlimit limit{};
        getrlimit(RLIMIT_NOFILE, &limit);
        return std::clamp<size_t>(limit.rlim_cur / 4, 1, 256);
    }

    KeptOpen::Handle take(const KeptOpen* owner) {
        const auto position = positions_.extract(owner);
        if (!position) return nullptr;
        KeptOpen::Handle handle = std::move(position.mapped()->second);
        newest_first_.erase(position.mapped());
        return handle;
    }

    size_t capacity_ = allowed_descriptors();
    std::mutex mutex_;
    Entries newest_first_;
    std::unordered_map<const KeptOpen*, Entries::iterator> positions_;
};

// Never destroyed, so that it outlives stacks that are themselves static.
RecentFiles& recent_files() {
    static auto* const files = new RecentFiles;
    return *files;
}

}  // namespace

KeptOpen::~KeptOpen() { recent_files().remove(this); }

KeptOpen::Handle KeptOpen::handle() const {
    Handle file = recent_files().find(this);
    if (!file) {
        file = open_();
        recent_files().add(this, file);
    }
    return file;
}

}  // namespace corral::io
