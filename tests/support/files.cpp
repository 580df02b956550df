#include "tests/support/files.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/error.h"
#include "io/image_set.h"
#include "io/stack_writer.h"

namespace corral::testing {
namespace {

namespace fs = std::filesystem;

const fs::path starting_folder = fs::current_path();

void make_parents(const std::string& path) { fs::create_directories(fs::absolute(path).parent_path()); }

}  // namespace

ScratchFolder::ScratchFolder()
    : previous_(fs::current_path()), path_(fs::temp_directory_path() / "corral-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) io::throw_system_error(path_, "make this folder");
    fs::current_path(path_);
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    fs::current_path(previous_, ignored);
    fs::remove_all(path_, ignored);
}

std::vector<std::string> ScratchFolder::files() const {
    std::vector<std::string> names;
    for (const auto& entry : fs::recursive_directory_iterator(path_))
        if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(path_));
    std::sort(names.begin(), names.end());
    return names;
}

void write_file(const std::string& path, std::string_view bytes) {
    make_parents(path);
    std::ofstream(path, std::ios::binary) << bytes;
}

std::string read_file(const std::string& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

void write_images(const std::string& path, ImagesView<const float> images, double pixel_angstrom) {
    make_parents(path);
    io::Outputs outputs;
    io::write_stack(outputs.add(path), images, pixel_angstrom);
    outputs.commit();
}

std::vector<float> read_images(const ImageSource& images, size_t first, size_t count) {
    std::vector<float> pixels(count * images.shape().pixels());
    images.read(first, {pixels.data(), images.shape(), count});
    return pixels;
}

std::vector<float> read_images(const std::string& name) {
    const io::ImageSet images(name);
    return read_images(images, 0, images.size());
}

std::string refusal(const std::function<void()>& action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "not refused";
}

std::string programs_folder() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "bin"; }

// The tests are run from the top of the checkout.
std::string in_checkout(const std::string& path) { return starting_folder / path; }

std::string outside_data(const std::string& path) {
    const char* chosen = std::getenv("CORRAL_TEST_DATA");
    const std::string folder = in_checkout(chosen ? chosen : "../shared/data") + "/";
    return fs::is_directory(folder) ? folder + path : "";
}

}  // namespace corral::testing
