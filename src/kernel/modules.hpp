// The registry as built-in modules and the kernel see it.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "check/check.hpp"
#include "ebb/controller.hpp"

namespace ebb::kernel {

class Modules : public Registry {
 public:
  void add_check(check::Pass pass) { passes_.push_back(std::move(pass)); }

  /// Loads a manifest against these libraries, and runs every check pass.
  manifest::Loaded check(const std::filesystem::path& path) const;
  const manifest::Catalogue& catalogue() const { return libraries_; }
  /// Null if the kind itself has no controller that we can load.
  const Factory* controller_of(const manifest::Kind& kind) const;
  /// Declares the controllers so far to be Ebb's own, which report to a change what they do.
  void close_built_ins();
  bool has_users_controller(const manifest::Kind& kind) const;

 private:
  std::set<std::string> built_in_controllers_;
  std::vector<check::Pass> passes_;
};

}  // namespace ebb::kernel
