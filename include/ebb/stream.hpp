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
  /// By this its reader gives up before the end, so that the source is released although an earlier step's
  /// result still holds the stream. Never called during next(). It may wait, and must not throw.
  virtual void close() {}
  std::string_view type_name() const final { return "stream"; }
};

/// A stream that calls `next` for each item, and never again once that has given nothing or the stream is
/// closed. If `next` reads another stream, `on_close` should close that.
inline Value make_stream(std::function<std::optional<Value>()> next, std::function<void()> on_close = {}) {
  struct Pulled final : Stream {
    std::function<std::optional<Value>()> source;
    std::function<void()> close_source;
    std::optional<Value> next() override {
      std::optional<Value> item = source ? source() : std::nullopt;
      if (!item) {
        source = nullptr;
        close_source = nullptr;
      }
      return item;
    }
    void close() override {
      source = nullptr;
      if (close_source) std::exchange(close_source, nullptr)();
    }
  };
  auto stream = std::make_shared<Pulled>();
  stream->source = std::move(next);
  stream->close_source = std::move(on_close);
  return Value::object(std::move(stream));
}

}  // namespace ebb
