// A value that is consumed by reading: a response body, a file, a sequence of records.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "ebb/value.hpp"

namespace ebb {

/// Pulled by one reader at a time, so a slow reader slows the source. Dropping it releases the source.
/// Find one with `value.object_if<Stream>()`.
class Stream : public Object {
 public:
  /// Waits for the next item; nothing at the end. Streams of bytes give Bytes values.
  virtual std::optional<Value> next() = 0;
  std::string_view type_name() const final { return "stream"; }
};

/// A stream that calls `next` for each item, and never again once that has given nothing.
inline Value make_stream(std::function<std::optional<Value>()> next) {
  struct Pulled final : Stream {
    std::function<std::optional<Value>()> source;
    std::optional<Value> next() override {
      std::optional<Value> item = source ? source() : std::nullopt;
      if (!item) source = nullptr;
      return item;
    }
  };
  auto stream = std::make_shared<Pulled>();
  stream->source = std::move(next);
  return Value::object(std::move(stream));
}

}  // namespace ebb
