#include "io/table_writer.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <condition_variable>
#include <mutex>

#include "core/error.h"
#include "core/parallel.h"
#include "io/image_name.h"

namespace corral::io {
namespace {

constexpr size_t rows_per_piece = 4096;

/// Gives pieces of text their places in a file in order, though they are ready in any order.
class Placer {
public:
    explicit Placer(uint64_t& file_size) : file_size_(file_size) {}

    uint64_t place(size_t piece, size_t bytes) {
        std::unique_lock lock(mutex_);
        turn_changed_.wait(lock, [&] { return turn_ == piece; });
        ++turn_;
        file_size_ += bytes;
        turn_changed_.notify_all();
        return file_size_ - bytes;
    }

private:
    uint64_t& file_size_;
    size_t turn_ = 0;
    std::mutex mutex_;
    std::condition_variable turn_changed_;
};

}  // namespace

Dialect dialect_of(const std::string& path) {
    const std::string extension = extension_of(path);
    if (image_format(extension))
        throw InputError(fmt::format("{}: this output is a table; end its name in .xmd or .star", path));
    return extension == "star" ? Dialect::relion : Dialect::xmipp;
}

void RowText::tokens(std::string_view cells) {
    if ((text_.empty() || text_.back() == '\n') && is_reserved(cells)) text_ += to_token(take_token(cells));
    text_.append(cells).push_back(separator_);
}

void RowText::text(std::string_view value) { tokens(to_token(value)); }

void RowText::integer(int64_t value) {
    std::array<char, 24> digits;
    char* end = std::to_chars(digits.begin(), digits.end(), value).ptr;
    *end++ = separator_;
    text_.append(digits.data(), end - digits.data());
}

void RowText::number(double value) {
    if (!std::isfinite(value)) value = 0;
    const double magnitude = std::abs(value);
    std::array<char, 32> digits;
    char* end = digits.data();
    if (magnitude >= 1e9 || (magnitude > 0 && magnitude < 1e-3)) {
        end = std::to_chars(end, digits.end(), value, std::chars_format::scientific, 6).ptr;
    } else {
        // Two integers print several times faster than one double. The fraction's leading 1 becomes the point.
        constexpr int64_t million = 1'000'000;
        const auto millionths = static_cast<int64_t>(magnitude * million + 0.5);
        if (value < 0) *end++ = '-';
        char* point = std::to_chars(end, digits.end(), millionths / million).ptr;
        end = std::to_chars(point, digits.end(), static_cast<uint32_t>(million + millionths % million)).ptr;
        *point = '.';
    }
    *end++ = separator_;
    text_.append(digits.data(), end - digits.data());
}

TableWriter::TableWriter(OutputFile& output, Dialect dialect) : file_(output.file()), dialect_(dialect) {
    if (dialect_ == Dialect::xmipp) append("# XMIPP_STAR_1 * \n# \n");
}

void TableWriter::append(std::string_view text) {
    file_.write(size_, text.data(), text.size());
    size_ += text.size();
}

void TableWriter::write_block(std::string_view name, const std::vector<std::string>& labels, size_t count,
                              const Rows& rows) {
    const bool relion = dialect_ == Dialect::relion;
    std::string header =
        relion ? fmt::format("\n# version 30001\n\ndata_{}\n\nloop_\n", name) : fmt::format("data_{}\nloop_\n", name);
    for (size_t i = 0; i < labels.size(); ++i)
        header += relion ? fmt::format("_{} #{}\n", labels[i], i + 1) : fmt::format(" _{}\n", labels[i]);
    append(header);

    Placer placer(size_);
    parallel_ranges(count, rows_per_piece, [&](size_t first, size_t last) {
        thread_local RowText text;
        text.clear();
        try {
            rows(first, last, text);
        } catch (...) {
            placer.place(first / rows_per_piece, 0);  // later pieces are waiting for this one
            throw;
        }
        const std::string_view piece = text.view();
        file_.write(placer.place(first / rows_per_piece, piece.size()), piece.data(), piece.size());
    });
}

void TableWriter::write_block(std::string_view name, const Table& table) {
    write_block(name, table.labels(), table.size(), [&](size_t first, size_t last, RowText& text) {
        for (size_t row = first; row < last; ++row) {
            for (size_t column = 0; column < table.labels().size(); ++column) text.tokens(table.token(row, column));
            text.end_row();
        }
    });
}

}  // namespace corral::io
