// What built-in modules may know of the application beyond their own resource.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "ebb/runtime.hpp"
#include "kernel/modules.hpp"
#include "manifest/environment.hpp"

namespace ebb::kernel {

class Host : public Application {
 public:
  static Host& of(ResourceContext& ctx);

  virtual const Modules& modules() const = 0;
  virtual const manifest::Graph& graph() const = 0;
  virtual const RunOptions& options() const = 0;
  /// From the options, the process or the .env files.
  virtual const manifest::Environment& environment() const = 0;
  virtual std::optional<std::string> environment(std::string_view name) const = 0;
  /// A resource of the built-in module `module`. Empty if nothing imports that.
  virtual Ref builtin_resource(std::string_view module, std::string_view name) = 0;
  /// Keeps the application up for work that ends by itself. Unlike a resource's hold, it makes no service of
  /// a script.
  [[nodiscard]] virtual Inverse hold_for_work() = 0;
  /// For the last resources to unwind: gives detached work that has just been cancelled a moment to end.
  /// False if some is still running.
  virtual bool let_abandoned_work_end() = 0;

 protected:
  ~Host() = default;
};

/// How the manifest declares the resource.
const manifest::Resource& declaration_of(const ResourceContext& ctx);
const manifest::Resource& declaration_of(const Ref& ref);
/// Its name, after the aliases of the imports that lead to it and the user of its template:
/// `Shop.daily.tick`.
std::string path_of(const ResourceContext& ctx);
/// True if it was made for one run of a `with:`, and ends with that.
bool lasts_one_run(const ResourceContext& ctx);
/// True if it was made from an excerpt of an earlier program, beside the running one.
bool is_from_excerpt(const ResourceContext& ctx);
/// `{variables, secrets, ports, module, resources}`, as the resource's expressions see them now.
Value globals_of(const ResourceContext& ctx);

/// What Runtime::run() does. On a fiber it uses the caller's loops. `on_ready` is given a Host.
void run_application(const Modules& modules, const std::filesystem::path& path, const RunOptions& options);

}  // namespace ebb::kernel
