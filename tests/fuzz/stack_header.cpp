#include "io/stack_layout.h"
#include "tests/fuzz/fuzz.h"

void corral::fuzz::try_input(std::string_view bytes) {
    std::array<std::byte, io::header_bytes> header{};
    bytes.copy(reinterpret_cast<char*>(header.data()), header.size());
    const auto check = [](const io::StackLayout& layout) {
        const long double end =
            layout.offset + static_cast<long double>(layout.count) * (layout.image_bytes() + layout.gap);
        require(layout.count > 0 && layout.image_bytes() > 0 && layout.offset_of(layout.count) == end);
    };
    try {
        check(io::parse_mrc_header(header, "f"));
    } catch (const InputError&) {
        check(io::parse_spider_header(header, "f"));
    }
}
