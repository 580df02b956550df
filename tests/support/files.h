#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "core/image_source.h"

namespace corral::testing {

/// A new, empty folder that is the working folder for as long as this object lives.
class ScratchFolder {
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    const std::string& path() const { return path_; }
    /// Everything below it, hidden files too, in order.
    std::vector<std::string> files() const;

private:
    std::string previous_;
    std::string path_;
};

/// Makes the folders on the way.
void write_file(const std::string& path, std::string_view bytes);
std::string read_file(const std::string& path);
void write_images(const std::string& path, ImagesView<const float> images, double pixel_angstrom = 1);
std::vector<float> read_images(const ImageSource& images, size_t first, size_t count);
/// All that a stack or table holds.
std::vector<float> read_images(const std::string& name);

/// The message of the InputError that `action` throws, or "not refused".
std::string refusal(const std::function<void()>& action);

/// The folder of the programs that were built with these tests.
std::string programs_folder();
/// A path below the top of the checkout.
std::string in_checkout(const std::string& path);

/// Other people's files, which are not part of this repository; empty if they are absent.
/// They are in the folder that CORRAL_TEST_DATA names, else in ../shared/data.
std::string outside_data(const std::string& path);

/// A fixture whose tests are skipped without the outside data.
class OutsideDataTest : public ::testing::Test {
protected:
    void SetUp() override {
        if (data("").empty()) GTEST_SKIP() << "no outside data";
    }
    static std::string data(const std::string& path) { return outside_data(path); }
};

}  // namespace corral::testing
