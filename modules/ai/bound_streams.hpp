// Streams that call other resources as they are read. Such a stream may outlive the resource that gave it,
// but its source may not.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "ebb/stream.hpp"

namespace ebb::modules::ai {

/// Any thread may use it.
class BoundStreams {
 public:
  /// `owner` is for messages.
  explicit BoundStreams(std::string owner);

  /// A stream that reads `source` until close(), and then throws ERR_STREAM_OUTLIVED_HANDLER.
  Value bind(std::unique_ptr<Stream> source);
  /// Destroys each source. It waits for the reads in hand, which it cancels after `grace`.
  void close(std::chrono::milliseconds grace);

 private:
  struct Shared;
  struct Slot;
  class Bound;
  std::shared_ptr<Shared> shared_;
};

}  // namespace ebb::modules::ai
