// The errors that a deploy may have caused, although no comparison of the steps could foresee them: an
// expression reads what the run never recorded, or today's action refuses what the run gives it. They hold
// the run rather than fail it.
#pragma once

#include <algorithm>
#include <set>
#include <string>

#include "ebb/error.hpp"

namespace ebb::modules::durable_local {

class Suspects {
 public:
  /// The run's history, its steps and the resources that those call are not all of one release.
  void note_deploy() { has_met_a_deploy_ = true; }

  /// This failure must take its course, as one that a replay gives back must.
  void clear(const Error& error) {
    if (contains(error)) cleared_.insert(error.message());
  }

  bool contains(const Error& error) const {
    // On its way out, an error gains the names of steps before its message.
    const auto is_this = [&](const std::string& message) { return error.message().ends_with(message); };
    return has_met_a_deploy_ && is_of_a_suspect_kind(error) && std::ranges::none_of(cleared_, is_this);
  }

 private:
  static bool is_of_a_suspect_kind(const Error& error) {
    const std::string_view code = error.code();
    if (code == "EFFECT_RESOURCE_FAILED" || code == "EFFECT_CAPTURE_FAILED")
      return error.cause() && is_of_a_suspect_kind(Error::from(error.cause()));
    return code == "ERR_CEL_EVALUATION" || code == "ERR_INPUT_INVALID" || code == "EFFECT_RECOVERY_REQUIRED";
  }

  bool has_met_a_deploy_ = false;
  std::set<std::string> cleared_;
};

}  // namespace ebb::modules::durable_local
