#include "io/image_name.h"

#include "io/stack_layout.h"
#include "io/table_file.h"
#include "tests/fuzz/fuzz.h"

void corral::fuzz::try_input(std::string_view bytes) {
    require(bytes.ends_with(io::parse_block_name(std::string(bytes)).file));
    const io::ImageName image = io::parse_image_name(bytes);
    if (image.number)
        require(io::parse_image_name(io::image_name(*image.number - 1, image.stack)).number == image.number);
    const io::StackName stack = io::parse_stack_name(image.stack);
    if (stack.format == io::ImageFormat::raw) require(io::parse_raw_layout(stack.detail, "f").image_bytes() > 0);
}
