// The messages that a host may send, and the records in them.
#pragma once

#include "ebb/log.hpp"
#include "ebb/zone.hpp"
#include "kernel/hosts/values.hpp"
#include "rpc/peer.hpp"

namespace ebb::kernel::hosts {

bool is_known(const rpc::Request& message);
/// Of a known message. Throws ERR_HOST_PROTOCOL, which names a parameter that its method does not have.
void require_known_parameters(const rpc::Request& message);

Value handle_record(const ResourceHandle& handle);
Value entry_record(const ZoneEntry& entry);
/// `params` are those of `log`.
void write_record(const Logger& log, const Value& params, Values& values);

}  // namespace ebb::kernel::hosts
