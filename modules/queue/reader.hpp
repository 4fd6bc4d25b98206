// From a message to the call of its handler.
#pragma once

#include <string>

#include "ebb/controller.hpp"
#include "modules/queue/connection.hpp"

namespace ebb::modules::queue {

/// The start of the names of the headers that a dead letter gains. Expressions do not see them.
inline constexpr std::string_view kOwnHeaders = "x-ebb-";
/// Among those, the routing key that it had. It gets that again when someone moves it back.
inline constexpr std::string_view kRoutingKeyHeader = "x-ebb-routing-key";

struct HandlerCall {
  std::string id;
  Value inputs;
};

class MessageReader {
 public:
  explicit MessageReader(ResourceContext& consumer);

  /// Gives the same for each delivery of a message, and throws if none of them can be handled.
  HandlerCall read(const Message& message) const;

 private:
  Value read_body(const Message& message) const;
  std::string read_id(const Message& message, const Value& seen) const;

  std::string body_type_;
  std::size_t max_bytes_;
  Formula id_;
  Formula inputs_;
};

/// The routing key that the message was first published with.
std::string first_routing_key(const Message& message);

}  // namespace ebb::modules::queue
