#include "crosscheck/crosscheck.h"

#include <cmath>

#include "tests/support/backend_test.h"

namespace corral::crosscheck {

void PrintTo(const Operation& operation, std::ostream* stream) { *stream << operation.name; }

namespace {

class Crosscheck : public ::testing::TestWithParam<Operation> {
protected:
    static void expect_within_tolerance(const Finding& finding) {
        EXPECT_LE(finding.error, GetParam().tolerance) << finding.input;
    }
};
INSTANTIATE_TEST_SUITE_P(Operations, Crosscheck, ::testing::ValuesIn(operations()),
                         ::testing::PrintToStringParamName());

TEST_P(Crosscheck, CpuMatchesDirectSums) { expect_within_tolerance(against_exact(GetParam(), *open_cpu())); }

TEST_P(Crosscheck, GpuMatchesDirectSums) {
    if (gpu_count() == 0) GTEST_SKIP() << "no GPU";
    expect_within_tolerance(against_exact(GetParam(), *open_gpu()));
}

TEST_P(Crosscheck, GpuMatchesCpu) {
    if (gpu_count() == 0) GTEST_SKIP() << "no GPU";
    expect_within_tolerance(against_each_other(GetParam(), *open_gpu(), *open_cpu()));
}

Trial returning(const Values& found, const std::string& input) {
    return {input, 2, [] { return Values{1000, 0, 2, 0}; }, [=](Backend&) { return found; }};
}

TEST(CrosscheckErrors, AreRelativeToTheirOwnGroupAndNameTheWorstInput) {
    const Operation operation{
        "", 0, [] {
            return Trials{returning({1000, 0, 2, 1}, "worse"), returning({1000, 1, 2, 0}, "better")};
        }};
    const Finding finding = against_exact(operation, *open_cpu());
    EXPECT_EQ(finding.error, 0.5);
    EXPECT_EQ(finding.input, "worse");
}

TEST(CrosscheckErrors, AreInfiniteForMissingValuesAndNan) {
    EXPECT_EQ(against_exact({"", 0,
                             [] {
                                 return Trials{returning({1000, NAN, 2, 0}, "")};
                             }},
                            *open_cpu())
                  .error,
              INFINITY);
    EXPECT_EQ(against_exact({"", 0, [] { return Trials{returning({1000, 0}, "")}; }}, *open_cpu()).error, INFINITY);
}

}  // namespace
}  // namespace corral::crosscheck
