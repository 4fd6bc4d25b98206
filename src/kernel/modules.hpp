// The registry as built-in modules and the kernel see it.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "check/check.hpp"
#include "ebb/controller.hpp"

namespace ebb::kernel {

namespace hosts {
struct Interpreter;
}

class Modules : public Registry {
 public:
  void add_check(check::Pass pass) { passes_.push_back(std::move(pass)); }
  /// For a controller that cannot run without `interpreter`, which must outlive this.
  void add_interpreted_controller(const std::string& name, const hosts::Interpreter& interpreter,
                                  Factory factory);

  /// Loads a manifest against these libraries, and runs every check pass.
  manifest::Loaded check(const std::filesystem::path& path) const;
  const manifest::Catalogue& catalogue() const { return libraries_; }
  /// Null if the kind itself has no controller in this program.
  const Factory* controller_of(const manifest::Kind& kind) const;
  /// True if it has neither that nor a template, but a controller in a file.
  bool is_hosted(const manifest::Kind& kind) const;
  /// Null unless its controller in this program needs one.
  const hosts::Interpreter* interpreter_of(const manifest::Kind& kind) const;
  /// Declares the controllers so far to be Ebb's own, which report to a change what they do.
  void close_built_ins();
  bool has_users_controller(const manifest::Kind& kind) const;

 private:
  std::set<std::string> built_in_controllers_;
  std::map<std::string, const hosts::Interpreter*> interpreters_;
  std::vector<check::Pass> passes_;
};

}  // namespace ebb::kernel
