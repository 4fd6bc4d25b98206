// The registry as built-in modules and the kernel see it.
#pragma once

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

 private:
  std::vector<check::Pass> passes_;
};

}  // namespace ebb::kernel
