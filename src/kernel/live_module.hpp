// One instance of an application or a library: its variables, its imports and its resources.
#pragma once

#include <span>
#include <vector>

#include "ebb/log.hpp"
#include "kernel/live_graph.hpp"
#include "kernel/live_scope.hpp"
#include "manifest/environment.hpp"

namespace ebb::kernel {

class LiveModule {
 public:
  /// An application takes its logger from its own `logging`, and not from `log`.
  LiveModule(LiveGraph& graph, const manifest::Module& declared, const manifest::ModuleInputs& inputs,
             Logger log);
  /// A module of an excerpt. It has the globals of `running`, which is null if the application has no such
  /// module.
  LiveModule(LiveGraph& graph, const manifest::Module& declared, Casting& casting, LiveModule* running,
             Logger log);

  const manifest::Module& declared() const { return declared_; }
  LiveGraph& graph() const { return graph_; }
  Kernel& kernel() const { return graph_.kernel(); }
  /// `variables`, `secrets`, `ports` and `module`.
  const Map& globals() const { return globals_; }
  const Logger& log() const { return log_; }
  /// The aliases that lead here from the application, each with a dot after it. Empty for a built-in.
  const std::string& prefix() const { return prefix_; }
  LiveScope& scope() { return scope_; }
  /// A part of the module's own document. Absent if `node` is null.
  Config config_of(const manifest::Node* node) const;

  /// Its imports, and then its own resources. Does nothing the second time.
  void initialise();

  LiveModule& follow(std::span<const manifest::Import* const> route);
  /// The instance of the module that defines `kind`, which is spelled `written` here.
  LiveModule& definer_of(const manifest::Kind& kind, std::string_view written);
  /// Each is null if there is none.
  LiveModule* find_import(std::string_view alias) const;
  /// The same for CEL, which in an excerpt sees the imports of the running application.
  const LiveModule* find_published_import(std::string_view alias) const;
  Instance* find_export(std::string_view name) const;
  /// `name` or `Alias.name`. Throws ERR_RESOURCE_NOT_FOUND.
  Ref resource(std::string_view name) const;

  /// What an importer's CEL sees as `resources.ALIAS`.
  Map published() const;
  Map published_imports() const;

 private:
  LiveModule& instantiate(const manifest::Import& import);
  LiveModule& instantiate_from_excerpt(const manifest::Import& import);
  Value evaluate_logging(const manifest::Node* logging) const;
  LiveModule* find_instance_of(const manifest::Module& module);

  LiveGraph& graph_;
  const manifest::Module& declared_;
  Map globals_;
  Logger log_;
  std::string prefix_;
  std::vector<LiveModule*> imports_;
  LiveScope scope_;
  bool initialised_ = false;
};

}  // namespace ebb::kernel
