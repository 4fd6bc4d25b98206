#include "modules/rabbitmq/delivery.hpp"

#include <algorithm>
#include <span>

#include "modules/rabbitmq/tables.hpp"

namespace ebb::modules::rabbitmq {
namespace {

/// The broker's notes of where a message has been, which change while the message does not.
bool is_brokers_note(std::string_view header) {
  return header == "x-delivery-count" || header == "x-death" || header.starts_with("x-first-death-") ||
         header.starts_with("x-last-death-");
}

Map publishers_headers(const amqp_table_t& table) {
  Map headers;
  for (const auto& [name, value] : to_map(table)) {
    if (!is_brokers_note(name.as_string())) headers.set(name, value);
  }
  return headers;
}

/// The entries of `own` keep their exact types. CC is left out: it would route the copy to other queues too.
amqp_table_t join_headers(const amqp_table_t& own, const Map& added, Pool& pool) {
  amqp_table_t joined{0, pool.allocate<amqp_table_entry_t>(own.num_entries + added.size())};
  for (const amqp_table_entry_t& entry : std::span(own.entries, own.num_entries)) {
    const std::string_view name = view_of(entry.key);
    if (name != "CC" && name != "BCC" && !added.contains(name)) joined.entries[joined.num_entries++] = entry;
  }
  const amqp_table_t more = to_table(added, pool);
  std::copy_n(more.entries, more.num_entries, joined.entries + joined.num_entries);
  joined.num_entries += more.num_entries;
  return joined;
}

}  // namespace

Delivery::Delivery(std::shared_ptr<Channel> channel, const amqp_basic_deliver_t& deliver, Content content,
                   std::shared_ptr<DeadLetters> dead_letters)
    : channel_{std::move(channel)},
      tag_{deliver.delivery_tag},
      is_redelivered_{deliver.redelivered != 0},
      dead_letters_{std::move(dead_letters)},
      header_{std::move(content.header)},
      message_{.body = std::move(content.body),
               .routing_key = std::string{view_of(deliver.routing_key)},
               .exchange = std::string{view_of(deliver.exchange)}} {
  try {
    read_properties();
  } catch (const Error& error) {
    fault_ = error;
  }
}

Delivery::~Delivery() {
  if (!is_acknowledged_)
    channel_->send(AMQP_BASIC_REJECT_METHOD, amqp_basic_reject_t{tag_, /*requeue=*/true});
}

void Delivery::read_properties() {
  const amqp_basic_properties_t* decoded = header_.properties(pool_);
  if (!decoded) throw Error{queue::kMessageInvalid, "The message's properties cannot be decoded."};
  properties_ = *decoded;
  const auto has = [&](amqp_flags_t flag) { return (properties_._flags & flag) != 0; };
  if (has(AMQP_BASIC_MESSAGE_ID_FLAG)) message_.id = view_of(properties_.message_id);
  if (has(AMQP_BASIC_CONTENT_TYPE_FLAG)) message_.content_type = view_of(properties_.content_type);
  if (has(AMQP_BASIC_CORRELATION_ID_FLAG)) message_.correlation_id = view_of(properties_.correlation_id);
  if (!has(AMQP_BASIC_HEADERS_FLAG)) properties_.headers = {};
  message_.headers = publishers_headers(properties_.headers);
}

void Delivery::acknowledge() {
  is_acknowledged_ = true;
  channel_->send(AMQP_BASIC_ACK_METHOD, amqp_basic_ack_t{tag_, /*multiple=*/false});
}

void Delivery::copy_to_dead_letters(const Map& headers, const CancellationToken& cancellation) {
  Pool pool;
  amqp_basic_properties_t properties = properties_;
  properties._flags |= AMQP_BASIC_HEADERS_FLAG;
  properties.headers = join_headers(fault_ ? amqp_table_t{} : properties_.headers, headers, pool);
  try {
    dead_letters_->add(properties, message_.body, cancellation);
  } catch (const Error& error) {
    if (error.code() != queue::kMessageInvalid) throw;
    // Its own headers leave no room for the reason.
    properties.headers = to_table(headers, pool);
    dead_letters_->add(properties, message_.body, cancellation);
  }
}

}  // namespace ebb::modules::rabbitmq
