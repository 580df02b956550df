#include "backend/alignment/kernels.h"

namespace corral::alignment {
namespace {

std::vector<Complex> turns() {
    std::vector<Complex> values(SearchTables::angles);
    for (int n = 0; n < SearchTables::angles; ++n) values[n] = unit_phase(static_cast<float>(n) / SearchTables::angles);
    return values;
}

}  // namespace

Search::Search(Backend& backend, const SearchModel& model, int references)
    : shifts_(backend, model.shifts),
      penalties_(backend, model.penalties),
      orders_(backend, model.orders),
      coefficients_(backend, model.coefficients),
      turns_(backend, turns()),
      tables_{shifts_.data(), penalties_.data(),  orders_.data(),  coefficients_.data(),
              turns_.data(),  model.components(), model.templates, references} {}

}  // namespace corral::alignment
