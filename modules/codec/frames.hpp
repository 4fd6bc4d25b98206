// For the encoders whose format can tell its reader of a failure.
#pragma once

#include <optional>
#include <string>

#include "ebb/work.hpp"
#include "modules/stream/input.hpp"

namespace ebb::modules::codec {

struct Framing {
  std::string (*frame_item)(const stream::Input& input, const Value& item);
  std::string (*frame_failure)(const std::string& message);
};

/// A stream of bytes with one frame for each item. A failure is logged, since no caller will see it, and
/// becomes the last frame. A cancellation is thrown on: nobody is left to read that frame.
inline Value frames_of(const stream::Input& items, Framing framing, const Logger& log) {
  return items.through(
      [framing, log, has_failed = false](const stream::Input& input) mutable -> std::optional<Value> {
        if (has_failed) return std::nullopt;
        try {
          const std::optional<Value> item = input.next();
          if (!item) return std::nullopt;
          return Value::bytes(framing.frame_item(input, *item));
        } catch (const Error& error) {
          if (!may_be_handled(error) || InvokeContext::current().cancellation().is_cancelled()) throw;
          has_failed = true;
          log.error("A stream failed while it was being encoded", error);
          return Value::bytes(framing.frame_failure(redact_secrets(error.message())));
        }
      });
}

}  // namespace ebb::modules::codec
