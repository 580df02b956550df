// A table of a million rows and 20 columns, in the temporary folder.

#include <unistd.h>

#include <filesystem>

#include "benchmarks/support.h"
#include "io/image_name.h"
#include "io/table_file.h"
#include "io/table_writer.h"

namespace corral::benchmarks {
namespace {

constexpr size_t rows = 1'000'000;
constexpr size_t columns = 20;

const std::string path = std::filesystem::temp_directory_path() / ("corral-" + std::to_string(getpid()) + ".xmd");

void write_table() {
    static const std::vector<float> values = noise<float>(rows + columns);
    std::vector<std::string> labels{"image"};
    while (labels.size() < columns) labels.push_back("value" + std::to_string(labels.size()));
    io::Outputs outputs;
    io::TableWriter(outputs.add(path), io::Dialect::xmipp)
        .write_block("noname", labels, rows, [](size_t first, size_t last, io::RowText& text) {
            for (size_t row = first; row < last; ++row) {
                text.text(io::image_name(row, "Extract/particles.mrcs"));
                for (size_t column = 1; column < columns; ++column) text.number(180 * values[row + column]);
                text.end_row();
            }
        });
    outputs.commit();
}

void table_write(benchmark::State& state) {
    for ([[maybe_unused]] const auto iteration : state) {
        write_table();
        std::filesystem::remove(path);
    }
}

void table_read(benchmark::State& state) {
    write_table();
    for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(io::read_table(path).size());
    std::filesystem::remove(path);
}

BENCHMARK(table_write)->Apply(in_wall_milliseconds)->MeasureProcessCPUTime()->Iterations(3);
BENCHMARK(table_read)->Apply(in_wall_milliseconds)->MeasureProcessCPUTime()->Iterations(3);

}  // namespace
}  // namespace corral::benchmarks
