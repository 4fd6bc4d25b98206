#pragma once

#include <cstdint>
#include <string>

#include "ebb/config.hpp"

namespace ebb::kernel::hosts {

/// The `code` of a script, and where the manifest has it. It may outlive the manifest.
class ScriptText {
 public:
  /// `resource` names the script where its code is not written as such, but computed.
  ScriptText(const Config& code, std::string resource);

  const std::string& code() const { return code_; }
  /// For a line of the code, counted from 1: `telo.yaml:12: throw new Error("no stock")`.
  std::string place_of_line(std::int64_t line) const;

 private:
  std::string code_;
  std::string origin_;
  /// Of the code in the file `origin_`. Zero unless that holds it line for line.
  std::int64_t first_line_ = 0;
};

}  // namespace ebb::kernel::hosts
