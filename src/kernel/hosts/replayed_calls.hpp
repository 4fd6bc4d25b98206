// A durable run that is replayed runs a controller again, and gives its calls their recorded outcomes by
// their order alone. So each call that can leave a record is first compared with the one that was made there
// before.
#pragma once

#include "ebb/config.hpp"

namespace ebb::kernel::hosts {

/// Outside a durable run these do nothing. They throw ERR_DURABLE_CALLS_DIFFER.
void require_same_call(const Ref& target, const Value& inputs);
void require_same_steps(const Value& field, const Value& names);

}  // namespace ebb::kernel::hosts
