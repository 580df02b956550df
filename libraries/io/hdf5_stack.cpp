#include "io/hdf5_stack.h"

#include <fmt/core.h>

#include "core/error.h"
#include "io/hdf5_library.h"
#include "io/open_files.h"
#include "io/stack_layout.h"

namespace corral::io {
namespace {

using namespace hdf5;

constexpr const char* eman_group = "/MDF/images";

std::string eman_dataset(size_t index) { return fmt::format("{}/{}/image", eman_group, index); }

std::vector<hsize_t> extent_of(hid_t dataset) {
    const Id space(H5Dget_space(dataset));
    std::vector<hsize_t> extent(std::max(0, H5Sget_simple_extent_ndims(space)));
    H5Sget_simple_extent_dims(space, extent.data(), nullptr);
    return extent;
}

bool holds_images(hid_t dataset) {
    const H5T_class_t kind = H5Tget_class(Id(H5Dget_type(dataset)));
    const size_t rank = extent_of(dataset).size();
    return (kind == H5T_INTEGER || kind == H5T_FLOAT) && (rank == 2 || rank == 3);
}

/// A link may lead to another file.
bool lies_in(hid_t dataset, const std::string& file) {
    std::string holder(file.size() + 1, '\0');
    holder.resize(std::max<ssize_t>(0, H5Fget_name(dataset, holder.data(), holder.size())));
    return holder == file;
}

/// How a dataset's numbers are stored, if we can decode them ourselves.
std::optional<PixelType> pixel_type_of(hid_t type) {
    using enum PixelType;
    const size_t bytes = H5Tget_size(type);
    if (H5Tget_precision(type) != 8 * bytes) return std::nullopt;
    if (H5Tget_class(type) == H5T_FLOAT) {
        for (const auto& [known, bias] : {std::pair{float16, 15U}, {float32, 127U}, {float64, 1023U}})
            if (stored_bytes(known, 1) == bytes && H5Tget_ebias(type) == bias) return known;
        return std::nullopt;
    }
    const bool is_signed = H5Tget_sign(type) == H5T_SGN_2;
    for (const PixelType known : is_signed ? std::array{int8, int16, int32} : std::array{uint8, uint16, uint32})
        if (stored_bytes(known, 1) == bytes) return known;
    return std::nullopt;
}

/// The only dataset of rank 3 or, if there is none, the only one of rank 2.
std::string find_dataset(hid_t file, const std::string& path) {
    std::array<std::vector<std::string>, 4> by_rank;
    const H5L_iterate_t note = [](hid_t group, const char* name, const H5L_info_t* link, void* found) {
        const Id dataset(link->type == H5L_TYPE_HARD ? H5Dopen2(group, name, H5P_DEFAULT) : H5I_INVALID_HID);
        if (dataset >= 0 && holds_images(dataset))
            (*static_cast<decltype(by_rank)*>(found))[extent_of(dataset).size()].emplace_back(name);
        return herr_t{0};
    };
    check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note, &by_rank), path, "list its datasets");
    const std::vector<std::string>& names = by_rank[by_rank[3].empty() ? 2 : 3];
    if (names.empty()) throw InputError(fmt::format("{}: has no dataset of images", path));
    if (names.size() > 1)
        throw InputError(fmt::format("{0}: has {1} datasets of images; name one, as in /{2}@{0} or /{3}@{0}", path,
                                     names.size(), names[0], names[1]));
    return names[0];
}

class Hdf5Stack final : public Stack {
public:
    Hdf5Stack(const std::string& path, std::string dataset)
        : Stack(path), dataset_(std::move(dataset)), open_([this] { return std::make_shared<Open>(open()); }) {
        const auto lock = lock_library();
        const Id file = open_file();
        const Id eman(dataset_.empty() ? H5Gopen2(file, eman_group, H5P_DEFAULT) : H5I_INVALID_HID);
        if (eman >= 0) {
            H5G_info_t members{};
            check(H5Gget_info(eman, &members), path, "count its images");
            layout_ = layout_of(open_dataset(file, eman_dataset(0)));
            for (size_t i = 0; i < members.nlinks; ++i) add_eman_image(eman, i);
            layout_.count = members.nlinks;
        } else {
            if (dataset_.empty()) dataset_ = find_dataset(file, path);
            layout_ = layout_of(open_dataset(file, dataset_));
        }
    }

    /// Where the pixels are, if they can be read without the library, which serves one thread at a time.
    std::optional<StackLayout> plain_layout() const {
        const bool is_plain = dataset_.empty() ? layout_.scattered.size() == size() : layout_.offset != HADDR_UNDEF;
        return is_plain ? std::optional(layout_) : std::nullopt;
    }

    size_t size() const override { return layout_.count; }
    Shape shape() const override { return layout_.shape; }

    void read(size_t first, ImagesView<float> images) const override {
        const size_t run = dataset_.empty() ? 1 : images.count;
        for (size_t i = 0; i < images.count; i += run) read_block(first + i, run, 0, shape().height, images.image(i));
    }

    void read_lines(size_t index, int y, int lines, float* pixels) const override {
        read_block(index, 1, y, lines, pixels);
    }

private:
    struct Open {
        Id file;
        Id dataset;  ///< invalid in EMAN2's layout, where each image has its own
    };

    Id open_file() const {
        File::open(path());  // its messages are clearer, for a file that is missing
        return Id(check(H5Fopen(path().c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), path(), "read it as HDF5"));
    }

    Id open_dataset(hid_t file, const std::string& name) const {
        // A chunk may span many images, and would be decompressed again for each if it did not fit the cache.
        const Id access(H5Pcreate(H5P_DATASET_ACCESS));
        if (!dataset_.empty()) H5Pset_chunk_cache(access, 10007, size_t{64} << 20, H5D_CHUNK_CACHE_W0_DEFAULT);
        return Id(check(H5Dopen2(file, name.c_str(), access), path(), "open the dataset " + name));
    }

    Open open() const {
        Id file = open_file();
        Id dataset = dataset_.empty() ? Id(H5I_INVALID_HID) : open_dataset(file, dataset_);
        return {std::move(file), std::move(dataset)};
    }

    StackLayout layout_of(hid_t dataset) const {
        if (!holds_images(dataset))
            throw InputError(fmt::format("{}: the dataset is not an array of [n, y, x] or [y, x] numbers", path()));
        const std::vector<hsize_t> extent = extent_of(dataset);
        const auto from_end = [&](size_t i) { return i < extent.size() ? static_cast<double>(extent.rbegin()[i]) : 1; };
        StackLayout layout = checked_layout(from_end(0), from_end(1), from_end(2), path());
        const Id stored(H5Dget_type(dataset));
        const auto type = pixel_type_of(stored);
        layout.type = type.value_or(layout.type);
        layout.big_endian = H5Tget_order(stored) == H5T_ORDER_BE;
        // The library gives no offset for a dataset that is not in one piece.
        layout.offset = type && lies_in(dataset, path()) ? H5Dget_offset(dataset) : HADDR_UNDEF;
        return layout;
    }

    void add_eman_image(hid_t group, size_t index) {
        const StackLayout own = layout_of(open_dataset(group, fmt::format("{}/image", index)));
        if (own.count != 1) throw InputError(fmt::format("{}: holds a volume, not images", path()));
        if (own.shape != layout_.shape)
            throw InputError(fmt::format("{}: image {} is {}, but image 1 is {}", path(), index + 1,
                                         to_string(own.shape), to_string(layout_.shape)));
        if (own.offset != HADDR_UNDEF && own.type == layout_.type && own.big_endian == layout_.big_endian)
            layout_.scattered.push_back(own.offset);
    }

    void read_block(size_t first, size_t images, hsize_t y, hsize_t lines, float* pixels) const {
        const auto lock = lock_library();
        const auto opened = open_.get<Open>();
        const bool is_eman = dataset_.empty();
        const Id own = is_eman ? open_dataset(opened->file, eman_dataset(first)) : Id(H5I_INVALID_HID);
        const hid_t dataset = is_eman ? own : opened->dataset;

        const std::array<hsize_t, 3> start{is_eman ? 0 : first, y, 0};
        const std::array<hsize_t, 3> extent{images, lines, static_cast<hsize_t>(shape().width)};
        const Id stored(H5Dget_space(dataset));
        const int skipped = H5Sget_simple_extent_ndims(stored) == 2 ? 1 : 0;
        const Id wanted(H5Screate_simple(3 - skipped, &extent[skipped], nullptr));
        H5Sselect_hyperslab(stored, H5S_SELECT_SET, &start[skipped], nullptr, &extent[skipped], nullptr);
        check(H5Dread(dataset, H5T_NATIVE_FLOAT, wanted, stored, H5P_DEFAULT, pixels), path(),
              fmt::format("read image {}", first + 1));
    }

    std::string dataset_;  ///< empty in EMAN2's layout
    KeptOpen open_;
    StackLayout layout_;
};

class Hdf5Writer final : public StackWriter {
public:
    Hdf5Writer(OutputFile& output, Shape shape, size_t count, double pixel_angstrom)
        : name_(output.name()),
          shape_(shape),
          pixel_angstrom_(static_cast<float>(pixel_angstrom)),
          file_(checked(H5Fcreate(output.temporary_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT))) {
        create_group("/MDF");
        const int last = static_cast<int>(count) - 1;
        set_attribute(create_group(eman_group), "imageid_max", H5T_NATIVE_INT, &last);
    }

    void append(ImagesView<const float> images) override {
        const auto lock = lock_library();
        const std::array extent{static_cast<hsize_t>(images.shape.height), static_cast<hsize_t>(shape_.width)};
        const Id given(H5Screate_simple(2, extent.data(), nullptr));
        for (size_t i = 0; i < images.count; ++i, rows_ += images.shape.height) {
            const std::array<hsize_t, 2> start{rows_ % shape_.height, 0};
            const size_t index = rows_ / shape_.height;
            Id dataset = start[0] == 0 ? create_image(index)
                                       : Id(checked(H5Dopen2(file_, eman_dataset(index).c_str(), H5P_DEFAULT)));
            const Id stored(H5Dget_space(dataset));
            H5Sselect_hyperslab(stored, H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr);
            checked(H5Dwrite(dataset, H5T_NATIVE_FLOAT, given, stored, H5P_DEFAULT, images.image(i)));
            checked(H5Dclose(dataset.release()));  // small images reach the disk only now
        }
    }

    void finish() override {
        const auto lock = lock_library();
        checked(H5Fclose(file_.release()));
    }

private:
    hid_t checked(hid_t result) const { return check(result, name_, "write"); }

    Id create_image(size_t index) const {
        const Id group = create_group(fmt::format("{}/{}", eman_group, index));
        const std::array sides{shape_.width, shape_.height, 1};
        for (size_t axis = 0; axis < sides.size(); ++axis) {
            set_attribute(group, fmt::format("EMAN.n{}", "xyz"[axis]), H5T_NATIVE_INT, &sides[axis]);
            set_attribute(group, fmt::format("EMAN.apix_{}", "xyz"[axis]), H5T_NATIVE_FLOAT, &pixel_angstrom_);
        }
        const std::array extent{static_cast<hsize_t>(shape_.height), static_cast<hsize_t>(shape_.width)};
        const Id space(H5Screate_simple(2, extent.data(), nullptr));
        return Id(checked(H5Dcreate2(group, "image", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
    }

    Id create_group(const std::string& name) const {
        return Id(checked(H5Gcreate2(file_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
    }

    void set_attribute(hid_t object, const std::string& name, hid_t type, const void* value) const {
        const Id scalar(H5Screate(H5S_SCALAR));
        const Id attribute(checked(H5Acreate2(object, name.c_str(), type, scalar, H5P_DEFAULT, H5P_DEFAULT)));
        checked(H5Awrite(attribute, type, value));
    }

    std::string name_;
    Shape shape_;
    float pixel_angstrom_;
    Id file_;
    size_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Stack> open_hdf5_stack(const std::string& path, const std::string& dataset) {
    auto stack = std::make_unique<Hdf5Stack>(path, dataset);
    if (const auto layout = stack->plain_layout()) return open_uncompressed(path, *layout);
    return stack;
}

std::unique_ptr<StackWriter> create_hdf5_stack(OutputFile& output, Shape shape, size_t count, double pixel_angstrom) {
    const auto lock = lock_library();
    return std::make_unique<Hdf5Writer>(output, shape, count, pixel_angstrom);
}

}  // namespace corral::io
