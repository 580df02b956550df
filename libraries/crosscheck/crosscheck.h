#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backend/backend.h"

// Checks the operations of a backend against direct sums in double precision, and against another backend.

namespace corral::crosscheck {

using Values = std::vector<double>;

/// One operation on one batch.
struct Trial {
    std::string input;  ///< for people
    /// An error counts as a fraction of the largest magnitude in its group of this many values, or of 1 if that is
    /// more.
    size_t group = 1;
    std::function<Values()> exact;
    std::function<Values(Backend&)> run;
};
using Trials = std::vector<Trial>;

struct Operation {
    std::string name;
    double tolerance = 0;
    Trials (*trials)() = nullptr;
};

const std::vector<Operation>& operations();

/// The largest error, which is infinite if a value is missing or not a number.
struct Finding {
    double error = 0;
    std::string input;
};

Finding against_exact(const Operation& operation, Backend& backend);
Finding against_each_other(const Operation& operation, Backend& one, Backend& other);

}  // namespace corral::crosscheck
