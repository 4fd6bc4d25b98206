// For the controllers that take a stream as their input `input`.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "ebb/controller.hpp"
#include "ebb/stream.hpp"

namespace ebb::modules::stream {

/// The most that a kind gathers from one stream into memory.
inline constexpr std::size_t kMaxGatheredBytes = std::size_t{512} << 20;

/// About the memory that a value takes.
inline std::size_t footprint(const Value& value) {
  std::size_t bytes = sizeof value;
  if (value.is_string()) bytes += value.as_string().size();
  if (value.is_bytes()) bytes += value.as_bytes().size();
  if (value.is_list()) {
    for (const Value& item : value.as_list()) bytes += footprint(item);
  }
  if (value.is_map()) {
    for (const auto& [key, member] : value.as_map()) bytes += footprint(key) + footprint(member);
  }
  return bytes;
}

/// Copies share the stream, and may outlive the resource.
class Input {
 public:
  /// Throws ERR_INVALID_INPUT unless `inputs.input` is a stream.
  Input(std::string_view kind, const ResourceContext& ctx, const Value& inputs)
      : reader_{fmt::format("{} \"{}\"", kind, ctx.name())}, stream_{inputs["input"]} {
    if (!stream_.object_if<Stream>()) {
      throw invalid(fmt::format("'input' must be a stream, got {}", stream_.type_name()));
    }
  }

  std::optional<Value> next() const {
    InvokeContext::current().cancellation().throw_if_cancelled();
    return stream_.object_if<Stream>()->next();
  }

  void close() const { stream_.object_if<Stream>()->close(); }

  /// A stream of what `next_item` makes of this one. Closing that closes this.
  Value through(std::function<std::optional<Value>(const Input&)> next_item) const {
    return make_stream([input = *this, next_item = std::move(next_item)] { return next_item(input); },
                       [input = *this] { input.close(); });
  }

  /// The content of an item that must be text or bytes. It lasts as long as `item`.
  std::string_view bytes_of(const Value& item) const {
    if (item.is_string()) return item.as_string();
    if (item.is_bytes()) return item.as_bytes();
    throw invalid(fmt::format("items must be strings or bytes, got {}", item.type_name()));
  }

  /// All the items that are left, which must be text or bytes, end to end.
  std::string read_bytes() const {
    std::string bytes;
    while (const std::optional<Value> item = next()) {
      const std::string_view part = bytes_of(*item);
      if (bytes.size() + part.size() > kMaxGatheredBytes) throw too_large();
      bytes += part;
    }
    return bytes;
  }

  Error failure(std::string code, std::string_view problem) const {
    return {std::move(code), fmt::format("{}: {}", reader_, problem)};
  }

  Error invalid(std::string_view problem) const { return failure("ERR_INVALID_INPUT", problem); }

  Error too_large() const {
    return {"ERR_STREAM_TOO_LARGE",
            fmt::format("{}: cannot hold more than {} MiB of a stream; read it in smaller pieces", reader_,
                        kMaxGatheredBytes >> 20)};
  }

 private:
  std::string reader_;
  Value stream_;
};

}  // namespace ebb::modules::stream
