#include "backend/buffer.h"

#include "tests/support/backend_test.h"

namespace corral {
namespace {

class Buffers : public testing::BackendTest {};
ON_BOTH_BACKENDS(Buffers);

TEST_P(Buffers, ReturnWhatWasUploaded) {
    const std::vector<int> values{3, -1, 4};
    EXPECT_EQ(Buffer<int>(backend(), values).download(), values);
}

TEST_P(Buffers, CanBeClearedAndMoved) {
    Buffer<int> first(backend(), std::vector<int>{1, 2});
    first.zero();
    const Buffer<int> second = std::move(first);
    EXPECT_EQ(second.download(), std::vector<int>({0, 0}));
}

}  // namespace
}  // namespace corral
