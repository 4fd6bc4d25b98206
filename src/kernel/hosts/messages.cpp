#include "kernel/hosts/messages.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include <fmt/core.h>

#include "context/log_config.hpp"
#include "context/zone_serial.hpp"
#include "kernel/hosts/errors.hpp"
#include "value/text.hpp"

namespace ebb::kernel::hosts {
namespace {

/// Each may also have `resource`, `within` and `root`.
using ParametersByMethod = std::map<std::string_view, std::vector<std::string_view>>;

const ParametersByMethod& methods_like(const rpc::Request& message) {
  static const ParametersByMethod requests{{"ref.invoke", {"ref", "inputs"}},
                                           {"ref.run", {"ref"}},
                                           {"ref.provide", {"ref"}},
                                           {"ref.snapshot", {"ref"}},
                                           {"ref.handle", {"ref"}},
                                           {"field.evaluate", {"field", "names"}},
                                           {"chain.perform", {"chain", "reasons"}},
                                           {"chain.dispose", {"performed"}},
                                           {"zone.open", {"slot", "body"}},
                                           {"zone.require", {"field"}},
                                           {"zone.find", {"field"}},
                                           {"zone.for", {"ref", "handle"}},
                                           {"zone.attributes", {}},
                                           {"status.set", {"status"}},
                                           {"stream.next", {"stream"}},
                                           {"stream.close", {"stream"}}};
  static const ParametersByMethod notifications{{"cancel", {"id", "reason"}},
                                                {"release", {"stream"}},
                                                {"hold.acquire", {"hold"}},
                                                {"hold.release", {"hold"}},
                                                {"detach", {"body"}},
                                                {"applied", {}},
                                                {"log", {"level", "message", "attributes"}},
                                                {"emit", {"event", "payload"}}};
  return message.id.is_null() ? notifications : requests;
}

}  // namespace

bool is_known(const rpc::Request& message) {
  return methods_like(message).contains(message.method.as_string());
}

void require_known_parameters(const rpc::Request& message) {
  const auto& [id, method, params] = message;
  if (!params.is_map() || !(id.is_null() || id.is_int())) {
    throw Error{kProtocolBroken, fmt::format("`{}` needs an object as its params, and an integer as any id",
                                             method.as_string())};
  }
  const std::vector<std::string_view>& known = methods_like(message).at(method.as_string());
  for (const auto& [name, value] : params.as_map()) {
    if (name == "resource" || name == "within" || name == "root" ||
        std::ranges::count(known, name.as_string()) > 0)
      continue;
    throw Error{kProtocolBroken,
                fmt::format("`{}` has no parameter `{}`", method.as_string(), name.as_string())};
  }
}

Value handle_record(const ResourceHandle& handle) {
  return Map{{"id", handle.id()}, {"ref", Map{{"kind", handle.kind()}, {"name", handle.name()}}}};
}

Value entry_record(const ZoneEntry& entry) {
  Map record{{"id", std::to_string(serial_of(entry))},
             {"kind", entry.kind},
             {"provider", handle_record(entry.provider)}};
  if (entry.key) record.set("key", handle_record(entry.key));
  return record;
}

void write_record(const Logger& log, const Value& params, Values& values) {
  const std::string name = to_text(params["level"]);
  const std::optional<LogLevel> level = logging::level_named(name);
  if (!level) throw Error{kProtocolBroken, fmt::format("there is no level `{}`", name)};
  const Value attributes = values.read(params["attributes"]);
  if (log.enabled(*level))
    log.log(*level, to_text(params["message"]), attributes.is_null() ? Map{} : attributes.as_map());
}

}  // namespace ebb::kernel::hosts
