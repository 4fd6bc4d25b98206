// Makes Resources of documents, and walks each config beside its kind's schema to mark its nodes.
#pragma once

#include <string>

#include "manifest/fields.hpp"
#include "manifest/workspace.hpp"

namespace ebb::manifest {

/// What holds at a node because of where it is.
struct Place {
  const Scope* scope = nullptr;
  Timing timing = Timing::Never;
  /// Null in a module's or a kind's own document.
  const Resource* holder = nullptr;
  /// Steps get no defaults: their engine must tell a written `initialDelay` from none.
  bool in_steps = false;
};

class Binder {
 public:
  explicit Binder(Workspace& workspace) : workspace_{workspace}, fields_{workspace.storage} {}

  FieldIndex& fields() { return fields_; }

  Scope& open_scope(Scope::Type type, const Scope* parent);
  /// Adds the named resource that `document` declares to `scope`, or reports why it cannot.
  void declare(Node& document, Scope& scope);
  /// Adds a resource that is only named, and has nothing to bind.
  const Resource& declare_named(Resource resource, Scope& scope);
  /// Adds and binds a resource that no reference finds. Null, after a diagnostic.
  const Resource* add_hidden(Node& document, const Scope& scope);
  /// Binds the config of each resource declared so far. Those that they refer to must be declared by now.
  void bind_declared(const Scope& scope);
  /// Marks `node` and all below it, resolves their references and extracts their inline resources.
  /// True if that changed its value.
  bool bind(Node& node, const Field& field, Place place);

 private:
  Resource* create(Node& declaration, std::string name, const Scope& scope);
  void bind_resource(Resource& resource);
  const Node* open_inner_scope(Resource& resource);
  bool bind_children(Node& node, const Place& place);
  bool fill_defaults(Node& map);
  bool bind_slot(Node& node, const Place& place);
  void bind_slot_map(Node& node, const Place& place);
  void bind_old_reference(Node& node, const Place& place, const std::string& name, std::string_view form);
  void bind_stray_reference(Node& node, const Place& place);
  void extract_inline(Node& node, const Place& place);
  Diagnostic& refuse(std::string code, Node& node, const Place& place, std::string_view fault);

  Workspace& workspace_;
  FieldIndex fields_;
};

}  // namespace ebb::manifest
