#include <gmock/gmock.h>

#include <cmath>

#include "core/error.h"
#include "io/size_limits.h"
#include "io/table_file.h"
#include "io/table_writer.h"
#include "tests/support/files.h"
#include "tests/support/properties.h"

namespace corral::io {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::refusal;
using Cells = std::vector<std::vector<std::string>>;

TableFile parsed(std::string text, const std::string& name = "t.xmd") {
    TableText source = TableText::generate(name, std::move(text));
    source.generated = false;
    return TableFile(source);
}

Cells cells_of(const Table& table) {
    Cells cells(table.size());
    for (size_t row = 0; row < table.size(); ++row)
        for (size_t column = 0; column < table.labels().size(); ++column)
            cells[row].emplace_back(table.text(row, column));
    return cells;
}

Table written(const std::string& path, const std::vector<std::string>& labels, size_t count,
              const std::function<void(size_t row, RowText& text)>& cells) {
    Outputs outputs;
    TableWriter(outputs.add(path), dialect_of(path))
        .write_block("rows", labels, count, [&](size_t first, size_t last, RowText& text) {
            for (size_t row = first; row < last; ++row) {
                cells(row, text);
                text.end_row();
            }
        });
    outputs.commit();
    return read_table(path);
}

TEST(Table, EveryWayOfSavingGivesTheSameCells) {
    for (const char* text : {
             "# XMIPP_STAR_1 * \n# \ndata_noname\nloop_\n _a\n _b\n1 x \n2 'y z' \n",
             "data_\nloop_\n_a #1\n_b #2\n1 x\n2 \"y z\"",
             "\xEF\xBB\xBF"
             "data_\r\nloop_\r\n_a\r\n_b\r\n1 x\r\n2 'y z'\r\n",
             "\n\n data_t\n\nloop_ \n\n_a\n# remark\n_b\n\n\t1\tx\t\n\n# remark\n2   'y z' # remark\n \n",
         }) {
        const Table table = parsed(text).block(0);
        EXPECT_THAT(table.labels(), ElementsAre("a", "b")) << text;
        EXPECT_EQ(cells_of(table), (Cells{{"1", "x"}, {"2", "y z"}})) << text;
    }
}

TEST(Table, ABlockWithoutALoopIsOneRow) {
    EXPECT_EQ(cells_of(parsed("data_\n _a 1\n _b 'x y'\n").block(0)), (Cells{{"1", "x y"}}));
}

TEST(Table, OldFormatsAndLabelsAreRead) {
    EXPECT_EQ(cells_of(parsed("; remark\na.spi 1\nb.spi -1\n", "t.sel").block(0)),
              (Cells{{"a.spi", "1"}, {"b.spi", "-1"}}));
    const Table old = parsed(" ; Headerinfo columns: rot (1) , Xoff (2)\n ; a.spi\n 1 2 10 -3\n", "t.doc").block(0);
    EXPECT_THAT(old.labels(), ElementsAre("image", "angleRot", "shiftX"));
    EXPECT_EQ(cells_of(old), (Cells{{"a.spi", "10", "-3"}}));
    const Table aliased = parsed("data_\nloop_\n_x\n_Ref\na 3.000000\n").block(0);
    EXPECT_EQ(aliased.integer(0, aliased.find("ref").value()), 3);
}

TEST(Table, BlocksAreChosenAsXmippDoes) {
    const TableFile file = parsed(
        "data_classes\nloop_\n_n\n9\ndata_class1_images\nloop_\n_a\n_b\n1 2\ndata_class2_images\nloop_\n_b\n_a\n4 3\n");
    EXPECT_EQ(cells_of(file.block("class2_images")), (Cells{{"4", "3"}}));
    EXPECT_EQ(cells_of(file.block("images")), (Cells{{"1", "2"}}));
    EXPECT_EQ(cells_of(file.block("class[0-9]+_images")), (Cells{{"1", "2"}, {"3", "4"}}));
    EXPECT_EQ(cells_of(parsed("data_c1\nloop_\ndata_c2\nloop_\n_a\n5\n").block("c.")), (Cells{{"5"}}));
    EXPECT_THAT(refusal([&] { file.block("other"); }), HasSubstr("has no block other; it has: classes, class1_images"));
}

TEST(Table, FaultsAreNamedWithTheirLine) {
    const std::string head = "data_\nloop_\n_a\n_b\n1 2\n";
    std::string wide = "data_\nloop_\n";
    for (size_t i = 0; i <= limits::columns; ++i) wide += "_c" + std::to_string(i) + "\n";
    for (const auto& [text, message] : std::initializer_list<std::pair<std::string, const char*>>{
             {head + "3\n", "t.xmd, line 6: has 1 value for 2 columns"},
             {head + "3 my file\n", "line 6: has 3 values for 2 columns; a value with spaces needs quotes"},
             {head + "3 'open\n", "line 6: a quote is never closed"},
             {head + "3 " + std::string(limits::line_bytes, 'x'), "line 6: is longer than the limit"},
             {head + "3,5 4\n", "line 6: a is \"3,5\", which is not a finite number"},
             {head + "nan 4\n", "not a finite number"},
             {"data_\nloop_\n_a\n_a\n1 2\n", "two columns named a"},
             {"data_\n_a\n_b\n1 2\n", "is loop_ missing?"},
             {"image,ref\na,1\n", "line 1: expected a data_ line"},
             {"# remark\n", "has no data_ line"},
             {"", "t.xmd: is empty"},
             {"data_\rloop_\r_a\r1\r", "carriage return alone"},
             {wide, "the limit is 1000"},
         })
        EXPECT_THAT(refusal([&text = text] { parsed(text).block(0).number(1, 0); }), HasSubstr(message));
}

TEST(TableWriter, WritesXmippsAndRelionsLayouts) {
    const testing::ScratchFolder folder;
    const auto cells = [](size_t, RowText& text) {
        text.text("a b");
        for (const double value : {-12.5, 0.0, 2.5e-5, std::nan("")}) text.number(value);
    };
    written("t.xmd", {"a", "b", "c", "d", "e"}, 1, cells);
    EXPECT_EQ(testing::read_file("t.xmd"),
              "# XMIPP_STAR_1 * \n# \ndata_rows\nloop_\n _a\n _b\n _c\n _d\n _e\n"
              "'a b' -12.500000 0.000000 2.500000e-05 0.000000\n");
    written("t.STAR", {"a", "b", "c", "d", "e"}, 1, cells);
    EXPECT_THAT(testing::read_file("t.STAR"), HasSubstr("# version 30001\n\ndata_rows\n\nloop_\n_a #1\n_b #2\n"));
}

TEST(TableWriter, AnyTextReadsBackOrIsRefused) {
    const testing::ScratchFolder folder;
    testing::expect_property([] {
        const auto piece =
            rc::gen::element<std::string>("a", " ", "'", "\"", "#", "_", "é", "data_", "loop_", "\t", "@");
        std::string value;
        for (const std::string& part : *rc::gen::resize(6, rc::gen::container<std::vector<std::string>>(piece)))
            value += part;
        const auto cells = [&](size_t, RowText& text) {
            text.text(value);
            text.text(value);
        };
        try {
            RC_ASSERT(cells_of(written("t.xmd", {"a", "b"}, 2, cells)) == Cells(2, {value, value}));
        } catch (const InputError&) {
            RC_ASSERT(value.find('\'') != value.npos && value.find('"') != value.npos);
        }
    });
}

TEST(TableWriter, NumbersKeepSixDecimalsOrSevenDigits) {
    testing::expect_property([](int32_t digits) {
        const double value = digits * std::pow(10.0, *rc::gen::inRange(-20, 5));
        RowText text;
        text.number(value);
        const double error = std::abs(std::stod(std::string(text.view())) - value);
        RC_ASSERT(error <= 5.1e-7 * (std::abs(value) < 1e-3 || std::abs(value) >= 1e9 ? std::abs(value) : 1.2));
    });
}

TEST(TableWriter, RowsWrittenInParallelKeepTheirOrder) {
    const testing::ScratchFolder folder;
    const Table table = written("t.xmd", {"n", "text"}, 50'000, [](size_t row, RowText& text) {
        text.integer(static_cast<int64_t>(row));
        text.text(std::string(row % 37, 'x'));
    });
    ASSERT_EQ(table.size(), 50'000U);
    for (size_t row = 0; row < table.size(); ++row) ASSERT_EQ(table.integer(row, 0), static_cast<int64_t>(row));
}

TEST(TableWriter, AFailureInOneRowLeavesNoFile) {
    const testing::ScratchFolder folder;
    const auto cells = [](size_t row, RowText& text) { text.text(row == 9000 ? "two\nlines" : "x"); };
    EXPECT_THAT(refusal([&] { written("t.xmd", {"a"}, 50'000, cells); }), HasSubstr("cannot be written in a table"));
    EXPECT_THAT(folder.files(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace corral::io
