#include "context/evidence.hpp"

#include "ebb/error.hpp"

namespace ebb {
namespace {

bool expresses_doubt(const Error& error) {
  if (error.in_doubt() || error.code() == "EFFECT_OUTCOME_AMBIGUOUS") return true;
  return error.cause() && expresses_doubt(Error::from(error.cause()));
}

}  // namespace

Evidence::Judgement Evidence::judge(const std::exception_ptr& error, bool refused) const {
  return {.is_unknown = !refused && expresses_doubt(Error::from(error))};
}

}  // namespace ebb
