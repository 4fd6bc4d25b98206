// Shell.LocalHost: what a call's inputs mean on this machine.
#pragma once

#include <optional>
#include <string>

#include "ebb/controller.hpp"
#include "io/child.hpp"

namespace ebb::modules::shell {

class LocalHost final : public Controller {
 public:
  explicit LocalHost(ResourceContext& ctx);

  /// Without descriptors. It looks at the disk, and throws ERR_SPAWN_FAILED if there is no such program.
  io::Command command_for(const Value& inputs) const;

 private:
  std::optional<std::string> find(const std::string& program, const io::Environment& environment) const;

  std::string directory_;
  std::string shell_;
  io::Environment environment_;
};

}  // namespace ebb::modules::shell
