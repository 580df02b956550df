#include "io/table_file.h"
#include "tests/fuzz/fuzz.h"

void corral::fuzz::try_input(std::string_view bytes) {
    // With this extension the text decides between STAR and the old formats.
    const io::TableFile file(io::TableText::generate("t.doc", std::string(bytes)));
    for (size_t block = 0; block < file.block_names().size(); ++block) {
        const io::Table table = file.block(block);
        for (size_t row = 0; row < table.size(); ++row) {
            for (size_t column = 0; column < table.labels().size(); ++column) {
                const std::string_view text = table.text(row, column);
                require(io::Table::generate("", "", {"a"}, io::to_token(text) + "\n").text(0, 0) == text);
            }
        }
    }
    const io::Table all = file.block(".*");
    for (size_t row = 0; row < all.size(); ++row) all.integer(row, all.labels().size() - 1);
}
