#include "io/image_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>

#include "core/error.h"
#include "core/parallel.h"
#include "core/text.h"
#include "io/file.h"
#include "io/table_file.h"

namespace corral::io {
namespace {

const std::vector<std::string_view> image_labels{"image", "rlnImageName", "rlnReferenceImage"};
constexpr uint32_t whole_file = std::numeric_limits<uint32_t>::max();

/// Runs `action`, and adds the row's place in its file to any complaint.
template <typename Action>
auto at_row(const Table& table, size_t row, Action action) {
    try {
        return action();
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", table.where(row), error.what()));
    }
}

StackName located(std::string_view stack, const Table& table) {
    StackName name = parse_stack_name(stack);
    name.file = locate(name.file, table.file());
    return name;
}

}  // namespace

ImageSet::ImageSet(const std::string& name) {
    if (const auto [block, path] = parse_block_name(name); is_table_file(path)) {
        read_metadata(block, path);
        open_stacks(list_entries());
        check_entries();
        join_optics();
    } else {
        list_stack(name);
    }
    for (const auto& stack : stacks_) files_.push_back(stack->path());
}

void ImageSet::read_metadata(const std::string& block, const std::string& path) {
    files_.push_back(path);
    const TableFile file = TableFile::read(path);
    table_ = block.empty() ? file.block_with(image_labels) : file.block(block);
    std::optional<size_t> column;
    for (const std::string_view label : image_labels)
        if (table_ && !column) column = table_->find(label);
    if (!column)
        throw InputError(fmt::format("{}: lists no images: it has no column named image or rlnImageName", path));
    image_column_ = *column;
    if (is_among("optics", file.block_names())) optics_ = file.block("optics");
}

void ImageSet::list_stack(const std::string& name) {
    const ImageName parsed = file_exists(name) ? ImageName{std::nullopt, name} : parse_image_name(name);
    const StackName stack_name = parse_stack_name(parsed.stack);
    const Stack& stack = *stacks_.emplace_back(open_stack(stack_name));
    const bool names_dataset = stack_name.format == ImageFormat::hdf5 && !stack_name.detail.empty();
    const size_t first = parsed.number.value_or(1) - 1;
    const size_t last = parsed.number.value_or(stack.size());
    if (last > stack.size()) throw InputError(fmt::format("{}: the file has only {} images", name, stack.size()));

    std::string rows;
    for (size_t position = first; position < last; ++position) {
        const std::string image =
            names_dataset ? fmt::format("{},{}", position + 1, parsed.stack) : image_name(position, parsed.stack);
        rows.append(to_token(stack.size() == 1 ? name : image)).append(" 1\n");
        entries_.push_back({static_cast<uint32_t>(position - first), 0, static_cast<uint32_t>(position)});
    }
    table_ = Table::generate(stack.path(), "noname", {"image", "enabled"}, std::move(rows));
}

std::vector<ImageSet::NamedStack> ImageSet::list_entries() {
    const Table& rows = table();
    const auto enabled = rows.find("enabled");
    std::vector<NamedStack> names;
    std::unordered_map<std::string_view, uint32_t> known;
    std::unordered_set<std::string_view> disabled;
    uint32_t current = 0;
    entries_.reserve(rows.size());
    for (uint32_t row = 0; row < rows.size(); ++row) {
        const std::string_view name = rows.text(row, image_column_);
        if (enabled && rows.integer(row, *enabled) <= 0) {
            disabled.insert(name.substr(name.find('@') + 1));
            continue;
        }
        const ImageName image = at_row(rows, row, [&] { return parse_image_name(name); });
        if (names.empty() || image.stack != names[current].name) {
            current = known.try_emplace(image.stack, names.size()).first->second;
            if (current == names.size()) names.push_back({image.stack, row});
        }
        entries_.push_back({row, current, image.number ? static_cast<uint32_t>(*image.number - 1) : whole_file});
    }
    if (entries_.empty())
        throw InputError(fmt::format("{}: lists no images: {}", rows.file(),
                                     rows.size() == 0 ? "it has no rows" : "all its rows are disabled"));
    for (const std::string_view stack : disabled) {
        try {
            if (!known.contains(stack)) files_.push_back(located(stack, rows).file);
        } catch (const InputError&) {
            continue;  // a disabled row may name a file that is gone
        }
    }
    return names;
}

void ImageSet::open_stacks(const std::vector<NamedStack>& names) {
    stacks_.resize(names.size());
    parallel_for(
        names.size(),
        [&](size_t i) {
            stacks_[i] =
                at_row(table(), names[i].first_row, [&] { return open_stack(located(names[i].name, table())); });
        },
        32);
    for (size_t i = 1; i < names.size(); ++i)
        if (stacks_[i]->shape() != shape())
            throw InputError(fmt::format("{}: the images of {} are {}, but those of {} are {}",
                                         table().where(names[i].first_row), stacks_[i]->path(),
                                         to_string(stacks_[i]->shape()), stacks_[0]->path(), to_string(shape())));
}

void ImageSet::check_entries() {
    for (Entry& entry : entries_) {
        const Stack& stack = *stacks_[entry.stack];
        if (entry.position == whole_file && stack.size() == 1) entry.position = 0;
        if (entry.position == whole_file)
            throw InputError(fmt::format("{}: {} holds {} images; name one, as in {}", table().where(entry.row),
                                         stack.path(), stack.size(), stack.name(0)));
        if (entry.position >= stack.size())
            throw InputError(fmt::format("{}: there is no image {} in {}, which holds {}", table().where(entry.row),
                                         entry.position + 1, stack.path(), stack.size()));
    }
}

void ImageSet::join_optics() {
    if (!optics_) return;
    const auto own_group = table().find("rlnOpticsGroup");
    const auto group = optics_->find("rlnOpticsGroup");
    optics_rows_.resize(size());
    if (!own_group || !group) {
        if (optics_->size() != 1) optics_.reset();
        return;
    }
    std::unordered_map<int64_t, uint32_t> rows;
    for (uint32_t row = 0; row < optics_->size(); ++row)
        if (!rows.try_emplace(optics_->integer(row, *group), row).second)
            throw InputError(
                fmt::format("{}: optics group {} is listed twice", optics_->where(row), optics_->integer(row, *group)));
    for (size_t index = 0; index < size(); ++index) {
        const int64_t wanted = table().integer(row(index), *own_group);
        const auto found = rows.find(wanted);
        if (found == rows.end())
            throw InputError(
                fmt::format("{}: optics group {} is not in data_optics", table().where(row(index)), wanted));
        optics_rows_[index] = found->second;
    }
}

void ImageSet::read(size_t first, ImagesView<float> images) const {
    for (size_t done = 0, run = 0; done < images.count; done += run) {
        const Entry* start = &entries_[first + done];
        run = 1;
        while (done + run < images.count && start[run].stack == start->stack &&
               start[run].position == start->position + run)
            ++run;
        stacks_[start->stack]->read(start->position, images.slice(done, run));
    }
}

void ImageSet::read_lines(size_t index, int y, int lines, float* pixels) const {
    stack(index).read_lines(position(index), y, lines, pixels);
}

std::optional<ImageSet::Field> ImageSet::find(std::string_view label) const {
    if (const auto column = table().find(label)) return Field{*column, false};
    if (const auto column = optics_ ? optics_->find(label) : std::nullopt) return Field{*column, true};
    return std::nullopt;
}

double ImageSet::number(size_t index, Field field) const {
    return field.in_optics ? optics_->number(optics_rows_[index], field.column)
                           : table().number(row(index), field.column);
}

std::string_view ImageSet::token(size_t index, Field field) const {
    return field.in_optics ? optics_->token(optics_rows_[index], field.column)
                           : table().token(row(index), field.column);
}

}  // namespace corral::io
