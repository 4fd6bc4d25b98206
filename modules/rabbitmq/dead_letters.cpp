#include "modules/rabbitmq/dead_letters.hpp"

#include <algorithm>
#include <span>

#include "modules/rabbitmq/tables.hpp"

namespace ebb::modules::rabbitmq {
namespace {

constexpr std::uint32_t kMostSearched = 10'000;

/// How many messages are ready. Throws ERR_QUEUE_REFUSED unless it is a plain classic queue: another type
/// counts each delivery, and may drop a message that is given back too often.
std::uint32_t count_in_classic_queue(Channel& channel, std::string_view name,
                                     const queue::Patience& patience) {
  Pool pool;
  const Map arguments{{"x-queue-type", "classic"}};
  const Frame declared = channel.call(
      AMQP_QUEUE_DECLARE_METHOD,
      amqp_queue_declare_t{.queue = bytes_of(name), .durable = true, .arguments = to_table(arguments, pool)},
      patience);
  return declared.fields<amqp_queue_declare_ok_t>(pool).message_count;
}

bool has_header(const Frame& header, std::string_view name, std::string_view value) {
  Pool pool;
  const amqp_basic_properties_t* properties = header.properties(pool);
  if (!properties || !(properties->_flags & AMQP_BASIC_HEADERS_FLAG)) return false;
  const std::span entries(properties->headers.entries, properties->headers.num_entries);
  return std::ranges::any_of(entries, [&](const amqp_table_entry_t& entry) {
    return view_of(entry.key) == name && entry.value.kind == AMQP_FIELD_KIND_UTF8 &&
           view_of(entry.value.value.bytes) == value;
  });
}

}  // namespace

void DeadLetters::add(amqp_basic_properties_t properties, std::string_view body,
                      const CancellationToken& cancellation) {
  // The copy must not expire, and the broker takes a user's id only from that user.
  properties._flags &= ~(AMQP_BASIC_EXPIRATION_FLAG | AMQP_BASIC_USER_ID_FLAG);
  properties._flags |= AMQP_BASIC_DELIVERY_MODE_FLAG;
  properties.delivery_mode = AMQP_DELIVERY_PERSISTENT;
  const queue::Patience patience{.cancellation = cancellation};
  try {
    sender_.publish({{}, queue_, properties, body}, patience);
  } catch (const Error& error) {
    if (error.code() != queue::kUnroutable) throw;
    ensure_queue(sender_.link(patience), queue_, patience);
    sender_.publish({{}, queue_, properties, body}, patience);
  }
}

bool DeadLetters::find(std::string_view header, std::string_view value,
                       const CancellationToken& cancellation) {
  const queue::Patience patience{.cancellation = cancellation};
  searching_.lock(cancellation);
  const std::lock_guard lock{searching_, std::adopt_lock};
  try {
    Channel channel{sender_.link(patience), patience};
    std::uint32_t left = count_in_classic_queue(channel, queue_, patience);
    if (left > kMostSearched) return false;
    bool is_found = false;
    while (!is_found && left-- > 0) {
      const Frame answer =
          channel.call(AMQP_BASIC_GET_METHOD, amqp_basic_get_t{.queue = bytes_of(queue_)}, patience);
      if (answer.method() != AMQP_BASIC_GET_OK_METHOD) break;
      is_found = has_header(channel.receive_content(patience).header, header, value);
    }
    channel.call(AMQP_BASIC_RECOVER_METHOD, amqp_basic_recover_t{.requeue = true}, patience);
    return is_found;
  } catch (const Error& error) {
    if (error.code() != queue::kRefused) throw;
    return false;
  }
}

}  // namespace ebb::modules::rabbitmq
