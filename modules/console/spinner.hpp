// A stream that shows an animation until its source has an item.
#pragma once

#include <chrono>
#include <string>

#include "modules/stream/input.hpp"

namespace ebb::modules::console {

struct Animation {
  std::string prefix;
  /// At least one.
  List frames;
  std::chrono::milliseconds interval;
};

/// Gives the prefix, a frame for each interval that passes, text that clears the frame, and then `source`.
Value with_spinner(stream::Input source, Animation animation);

}  // namespace ebb::modules::console
