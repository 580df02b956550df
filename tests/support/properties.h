#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

namespace corral::testing {

/// From `least` to just below `end`, over the whole range from the first case on.
inline int any_within(int least, int end) { return *rc::gen::resize(100, rc::gen::inRange(least, end)); }

/// Checks a RapidCheck property on the same cases in every run.
template <typename Property>
void expect_property(const Property& property, int cases = 200) {
    rc::detail::TestParams parameters;
    parameters.seed = 1;
    parameters.maxSuccess = cases;
    const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
    std::ostringstream message;
    rc::detail::printResultMessage(result, message);
    EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace corral::testing
