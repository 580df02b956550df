#include "job/result_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "io/table_file.h"
#include "job/aligned_images.h"

namespace corral::job {

ResultFiles::ResultFiles(const ResultNames& names, const Inputs& inputs, const AlignmentOptions& options)
    : inputs_(inputs),
      convention_(names.convention),
      members_by_name_(names.members_by_name),
      dialect_(io::dialect_of(names.table)) {
    const auto in_folder = [&](const std::string& name) { return std::filesystem::path(names.folder) / name; };
    const auto [block, table] = io::parse_block_name(names.table);
    if (std::ranges::any_of(block, is_blank))
        throw InputError(fmt::format("{}: the name of a block cannot hold spaces", names.table));
    block_ = block;
    if (dialect_ == io::Dialect::relion) check_relion_can_express(options);
    if (!names.aligned.empty()) io::output_stack_format(names.aligned);

    if (!names.folder.empty()) io::make_folder(names.folder);
    table_name_ = in_folder(table);
    table_ = &outputs_.add(table_name_);
    if (!names.classes.empty()) add_classes(in_folder(names.classes));
    if (!names.aligned.empty()) aligned_ = &outputs_.add(in_folder(names.aligned));
    if (!names.report.empty()) report_ = &outputs_.add(in_folder(names.report));
    outputs_.protect(inputs.files());
}

void ResultFiles::check_relion_can_express(const AlignmentOptions& options) const {
    const auto refuse = [](std::string_view what) {
        throw InputError(fmt::format("RELION's .star files cannot hold {}; write an .xmd file instead", what));
    };
    if (convention_ != PoseConvention::projection) refuse("poses in the 2D convention");
    if (options.mirror && !inputs_.has_directions()) refuse("mirrored matches to references without angles");
    if (inputs_.particles.shape().width != inputs_.particles.shape().height) refuse("boxes that are not square");
    if (!inputs_.ctf_fault.empty()) throw InputError(inputs_.ctf_fault);
}

void ResultFiles::add_classes(const std::string& base) {
    std::vector<int64_t> numbers = inputs_.reference_numbers;
    std::ranges::sort(numbers);
    if (const auto twice = std::ranges::adjacent_find(numbers); twice != numbers.end())
        throw InputError(fmt::format("{}: two references have ref {}, so their classes would have one name",
                                     inputs_.references.table().file(), *twice));
    const std::string extension = io::extension_of(base);
    const bool names_stack = io::image_format(extension).has_value();
    const std::string stem = names_stack || extension == "xmd" ? base.substr(0, base.rfind('.')) : base;
    class_table_ = &outputs_.add(stem + ".xmd");
    averages_ = &outputs_.add(names_stack ? base : stem + ".stk");
}

void ResultFiles::write_report(const Alignment& alignment, const RunNotes& notes) {
    if (report_ == nullptr) return;
    const std::string page = report_page(inputs_, alignment, notes);
    report_->file().write(0, page.data(), page.size());
}

void ResultFiles::write(const Alignment& alignment, Backend& backend) {
    const Shape shape = inputs_.particles.shape();
    MatchTable(inputs_, alignment, dialect_, convention_).write(*table_, block_);
    if (class_table_ != nullptr) {
        MatchTable(inputs_, alignment, io::Dialect::xmipp, convention_)
            .write_classes(*class_table_, averages_->name(), members_by_name_);
        io::write_stack(*averages_, {alignment.averages.data(), shape, inputs_.references.size()},
                        inputs_.pixel_angstrom());
    }
    if (aligned_ != nullptr) {
        const auto stack = io::create_stack(*aligned_, shape, inputs_.particles.size(), inputs_.pixel_angstrom());
        write_aligned_images(backend, inputs_.particles, alignment, *stack);
        stack->finish();
    }
    outputs_.commit();
}

}  // namespace corral::job
