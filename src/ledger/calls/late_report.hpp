// The outcome of a send whose owner has died, from a sender that has outlived it: an SDK's program.
#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// Names the send that `call` is for, in any process. Its change must have no `retry`.
std::string send_id(const Call& call);

struct LateReport {
  Outcome outcome;
  Value output{};
  std::exception_ptr error{};
};

/// Posts it as news, unless the ledger has it already. It is safe to repeat. Throws EFFECT_INVALID for an id
/// that send_id() did not make.
void report_late(Core& core, std::string_view send, const LateReport& report);

}  // namespace ebb::ledger
