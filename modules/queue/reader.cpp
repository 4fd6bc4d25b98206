#include "modules/queue/reader.hpp"

#include <fmt/format.h>

#include "cel/references.hpp"
#include "kernel/host.hpp"
#include "manifest/graph.hpp"
#include "value/text.hpp"

namespace ebb::modules::queue {
namespace {

bool names_json(std::string_view content_type) {
  const std::string type = to_lower_ascii(trim(content_type.substr(0, content_type.find(';'))));
  return type == "application/json" || type.ends_with("+json");
}

Value parse_body(std::string_view body) {
  try {
    return parse_json(without_byte_order_mark(body));
  } catch (const Error& error) {
    throw Error{kMessageInvalid, fmt::format("The body is not JSON: {}", error.message())};
  }
}

/// Without those that differ between two copies of one message, which would give its key other inputs.
Map lasting_headers(const Map& headers) {
  Map lasting;
  for (const auto& [name, value] : headers) {
    if (!name.as_string().starts_with(kOwnHeaders) && name.as_string() != "traceparent")
      lasting.set(name, value);
  }
  return lasting;
}

/// With `now()` in it, a redelivery would be taken for another message.
Formula repeatable_formula(ResourceContext& consumer, std::string_view name) {
  const Config field = consumer.config()[name];
  const auto refuse_changing_calls = [&](const manifest::Node& node) {
    for (const manifest::Expression& expression : node.expressions) {
      const auto calls = cel::nondeterministic_calls(expression.ast);
      if (calls.empty()) continue;
      throw field.invalid(fmt::format(
          "must be the same for each delivery of a message, but calls {}(); call that inside the handler",
          calls.front()->name));
    }
  };
  if (const manifest::Node* written = kernel::declaration_of(consumer).config->find(name))
    written->for_each(refuse_changing_calls);
  return field.formula({"message"});
}

}  // namespace

MessageReader::MessageReader(ResourceContext& consumer)
    : body_type_{consumer.config()["bodyType"].text()},
      max_bytes_{static_cast<std::size_t>(consumer.config()["maxBytes"].integer())},
      id_{repeatable_formula(consumer, "id")},
      inputs_{repeatable_formula(consumer, "inputs")} {}

HandlerCall MessageReader::read(const Message& message) const {
  const Value seen = Map{{"id", repair_utf8(message.id)},
                         {"body", read_body(message)},
                         {"headers", lasting_headers(message.headers)},
                         {"routingKey", first_routing_key(message)},
                         {"contentType", repair_utf8(message.content_type)},
                         {"correlationId", repair_utf8(message.correlation_id)}};
  return {read_id(message, seen), inputs_ ? inputs_(seen) : Map{}};
}

Value MessageReader::read_body(const Message& message) const {
  const std::string& body = message.body;
  if (body.size() > max_bytes_) {
    throw Error{"ERR_QUEUE_MESSAGE_TOO_LARGE",
                fmt::format("The body has {} bytes, and `maxBytes` is {}.", body.size(), max_bytes_)};
  }
  if (body_type_ == "json" || (body_type_.empty() && names_json(message.content_type)))
    return parse_body(body);
  if (body_type_ != "bytes" && is_utf8(body)) return body;
  if (body_type_ == "text") throw Error{kMessageInvalid, "The body is not UTF-8 text."};
  return Value::bytes(body);
}

std::string MessageReader::read_id(const Message& message, const Value& seen) const {
  if (!id_) {
    if (!message.id.empty()) return is_utf8(message.id) ? message.id : encode_hex(message.id);
    throw Error{"ERR_QUEUE_MESSAGE_ID_MISSING",
                "The message has no id, so a repeat could not be told from a new one. Publish it with an id, "
                "or give the consumer an `id` expression."};
  }
  const Value id = id_(seen);
  if (id.is_int() || id.is_uint() || (id.is_string() && !id.as_string().empty())) return to_text(id);
  throw Error{"ERR_QUEUE_MESSAGE_ID_MISSING",
              fmt::format("The consumer's `id` must give an integer or text, but gave {}.",
                          id.is_string() ? "empty text" : id.type_name())};
}

std::string first_routing_key(const Message& message) {
  // The broker's permissions may bear on a routing key, so no header overrules one that it routed by.
  const Value* earlier = message.exchange.empty() ? message.headers.find(kRoutingKeyHeader) : nullptr;
  return earlier ? to_text(*earlier) : repair_utf8(message.routing_key);
}

}  // namespace ebb::modules::queue
