// The frames of AMQP 0-9-1. A method is one frame; a message is a method, a header and the parts of its body.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "modules/rabbitmq/librabbitmq.hpp"

namespace ebb::modules::rabbitmq {

/// The largest frame that Ebb asks for, as RabbitMQ does.
inline constexpr std::uint32_t kFrameMax = 128 * 1024;

struct Frame {
  std::uint8_t type = 0;
  std::uint16_t channel = 0;
  std::string payload{};

  /// Zero unless it is a method.
  amqp_method_number_t method() const;
  /// Of a method. They last as long as the frame and the pool.
  template <class Fields>
  const Fields& fields(Pool& pool) const {
    return *static_cast<const Fields*>(decode_method(pool));
  }

  // Of a header.
  std::uint64_t body_size() const;
  /// Null if they cannot be decoded. They last as long as the frame and the pool.
  const amqp_basic_properties_t* properties(Pool& pool) const;

 private:
  const void* decode_method(Pool& pool) const;
};

/// Takes the first frame off `bytes`, if all of it is there. Throws ERR_QUEUE_UNAVAILABLE if it is none.
std::optional<Frame> take_frame(std::string_view& bytes);

std::string encode_frame(std::uint8_t type, std::uint16_t channel, std::string_view payload);
/// `fields` points to the method's own struct. Throws ERR_QUEUE_MESSAGE_INVALID if a text is too long.
std::string encode_method_frame(std::uint16_t channel, amqp_method_number_t method, void* fields);
template <class Fields>
std::string encode_method(std::uint16_t channel, amqp_method_number_t method, Fields fields) {
  return encode_method_frame(channel, method, &fields);
}
/// The header and the body. Throws ERR_QUEUE_MESSAGE_INVALID if the properties do not fit.
std::string encode_content(std::uint16_t channel, amqp_basic_properties_t properties, std::string_view body,
                           std::uint32_t frame_max);

}  // namespace ebb::modules::rabbitmq
