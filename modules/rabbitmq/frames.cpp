#include "modules/rabbitmq/frames.hpp"

#include <array>

#include <fmt/format.h>

#include "io/fiber.hpp"
#include "modules/queue/connection.hpp"

namespace ebb::modules::rabbitmq {
namespace {

/// The type, the channel and the size stand before the payload, and one byte after it.
constexpr std::size_t kFrameHeadBytes = 7;
constexpr std::size_t kFrameOverhead = kFrameHeadBytes + 1;
/// The class, an unused weight and the body's size stand before the properties.
constexpr std::size_t kPropertiesOffset = 12;
/// A header cannot be split, so the broker goes past the agreed size when it adds to a full one.
constexpr std::size_t kLargestPayloadTaken = std::size_t{2} * kFrameMax;
/// The library recurses once for every five bytes of nested lists, which a fiber's stack holds up to here.
constexpr std::size_t kLargestHeaderOnFiber = 4096;

Error not_amqp() {
  return {queue::kUnavailable, "it does not speak AMQP 0-9-1; check the port, and whether it needs amqps://"};
}

std::uint64_t read_number(std::string_view bytes, std::size_t offset, std::size_t size) {
  if (bytes.size() < offset + size) throw not_amqp();
  std::uint64_t number = 0;
  for (const char byte : bytes.substr(offset, size)) number = number << 8 | static_cast<std::uint8_t>(byte);
  return number;
}

void append_number(std::string& bytes, std::uint64_t number, std::size_t size) {
  while (size-- > 0) bytes.push_back(static_cast<char>(number >> (8 * size)));
}

}  // namespace

amqp_method_number_t Frame::method() const {
  return type == AMQP_FRAME_METHOD ? read_number(payload, 0, 4) : 0;
}

const void* Frame::decode_method(Pool& pool) const {
  const amqp_method_number_t number = method();
  void* decoded = nullptr;
  const amqp_bytes_t encoded = bytes_of(std::string_view{payload}.substr(4));
  if (librabbitmq().amqp_decode_method(number, pool.get(), encoded, &decoded) < 0) throw not_amqp();
  return decoded;
}

std::uint64_t Frame::body_size() const {
  if (type != AMQP_FRAME_HEADER) throw not_amqp();
  return read_number(payload, 4, 8);
}

const amqp_basic_properties_t* Frame::properties(Pool& pool) const {
  void* decoded = nullptr;
  const auto decode = [&] {
    const amqp_bytes_t encoded = bytes_of(std::string_view{payload}.substr(kPropertiesOffset));
    if (librabbitmq().amqp_decode_properties(AMQP_BASIC_CLASS, pool.get(), encoded, &decoded) < 0)
      decoded = nullptr;
  };
  payload.size() > kLargestHeaderOnFiber ? io::run_blocking(decode) : decode();
  return static_cast<const amqp_basic_properties_t*>(decoded);
}

std::optional<Frame> take_frame(std::string_view& bytes) {
  if (bytes.size() < kFrameHeadBytes) return std::nullopt;
  const std::size_t size = read_number(bytes, 3, 4);
  if (size > kLargestPayloadTaken) throw not_amqp();
  if (bytes.size() < size + kFrameOverhead) return std::nullopt;
  if (read_number(bytes, kFrameHeadBytes + size, 1) != AMQP_FRAME_END) throw not_amqp();
  Frame frame{.type = static_cast<std::uint8_t>(bytes[0]),
              .channel = static_cast<std::uint16_t>(read_number(bytes, 1, 2)),
              .payload = std::string{bytes.substr(kFrameHeadBytes, size)}};
  bytes.remove_prefix(size + kFrameOverhead);
  return frame;
}

std::string encode_frame(std::uint8_t type, std::uint16_t channel, std::string_view payload) {
  std::string frame;
  append_number(frame, type, 1);
  append_number(frame, channel, 2);
  append_number(frame, payload.size(), 4);
  frame.append(payload);
  append_number(frame, AMQP_FRAME_END, 1);
  return frame;
}

std::string encode_method_frame(std::uint16_t channel, amqp_method_number_t method, void* fields) {
  std::array<char, 8192> buffer;
  const int size = librabbitmq().amqp_encode_method(method, fields, {buffer.size(), buffer.data()});
  if (size < 0)
    throw Error{queue::kMessageInvalid, "RabbitMQ takes at most 255 bytes in a name or a routing key."};
  std::string payload;
  append_number(payload, method, 4);
  return encode_frame(AMQP_FRAME_METHOD, channel, payload.append(buffer.data(), size));
}

std::string encode_content(std::uint16_t channel, amqp_basic_properties_t properties, std::string_view body,
                           std::uint32_t frame_max) {
  const std::size_t payload_max = frame_max - kFrameOverhead;
  const std::size_t room = payload_max - kPropertiesOffset;
  Pool pool;
  char* buffer = pool.allocate<char>(room);
  const int size = librabbitmq().amqp_encode_properties(AMQP_BASIC_CLASS, &properties, {room, buffer});
  if (size < 0) {
    throw Error{
        queue::kMessageInvalid,
        fmt::format("RabbitMQ takes at most 255 bytes in an id or a content type, and {} in those and "
                    "the headers together.",
                    room)};
  }
  std::string header;
  append_number(header, AMQP_BASIC_CLASS, 2);
  append_number(header, 0, 2);
  append_number(header, body.size(), 8);
  std::string frames = encode_frame(AMQP_FRAME_HEADER, channel, header.append(buffer, size));
  for (std::size_t at = 0; at < body.size(); at += payload_max)
    frames += encode_frame(AMQP_FRAME_BODY, channel, body.substr(at, payload_max));
  return frames;
}

}  // namespace ebb::modules::rabbitmq
