// AMQP's tables, such as a message's headers, as maps and back.
#pragma once

#include "ebb/value.hpp"
#include "modules/rabbitmq/librabbitmq.hpp"

namespace ebb::modules::rabbitmq {

// Both throw ERR_QUEUE_MESSAGE_INVALID, as past 32 levels of nesting.

Map to_map(const amqp_table_t& table);
/// It lasts as long as the map and the pool.
amqp_table_t to_table(const Map& map, Pool& pool);

}  // namespace ebb::modules::rabbitmq
