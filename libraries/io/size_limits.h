#pragma once

#include <cstddef>

/// Input beyond these is refused. docs/formats.md lists them.
namespace corral::io::limits {

constexpr int image_side = 32768;
constexpr size_t rows = 100'000'000;  ///< of a table, or images of a stack
constexpr size_t columns = 1000;
constexpr size_t line_bytes = 65535;
constexpr size_t table_bytes = size_t{32} << 30;

}  // namespace corral::io::limits
