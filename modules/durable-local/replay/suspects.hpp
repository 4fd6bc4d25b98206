// The errors that a deploy may have caused, although no comparison of the steps could foresee them: today's
// expressions read what the run never recorded, or today's actions refuse what its old steps give them. They
// arise before anything is sent, and hold the run rather than fail it.
#pragma once

#include <set>
#include <string>

#include "ebb/error.hpp"

namespace ebb::modules::durable_local {

class Suspects {
 public:
  /// Part of the run's history was made by other steps than those in use.
  void add_for_changed_steps() { codes_.insert({"ERR_CEL_EVALUATION", "ERR_INPUT_INVALID"}); }
  /// The steps in use are older than the resources that they call.
  void add_for_old_steps() { codes_.insert({"ERR_INPUT_INVALID", "EFFECT_RECOVERY_REQUIRED"}); }
  /// A replay has given back a failure with this code, which must take the way that it took then.
  void clear(std::string_view code) { codes_.erase(std::string{code}); }

  bool contains(const Error& error) const { return codes_.contains(std::string{error.code()}); }

 private:
  std::set<std::string> codes_;
};

}  // namespace ebb::modules::durable_local
