// What the drivers saw during one send of a change. It decides whether a send that ends in an error has
// failed, or is unknown. Any thread or fiber may use it.
#pragma once

#include <chrono>
#include <exception>
#include <optional>

namespace ebb {

class Evidence {
 public:
  struct Judgement {
    /// Something may have changed, so the outcome is unknown.
    bool is_unknown = false;
    /// A call is known to have changed something. The refusal of a later send cannot take that back.
    bool applied = false;
    /// How long the other side asked to be left alone.
    std::optional<std::chrono::milliseconds> retry_after{};
  };

  /// For a send that ended in `error`. `refused` is the author's word that the call behind that error did
  /// nothing.
  Judgement judge(const std::exception_ptr& error, bool refused) const;
};

}  // namespace ebb
