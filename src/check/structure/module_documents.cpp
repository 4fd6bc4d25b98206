#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/structure/bodies.hpp"
#include "check/structure/validation.hpp"
#include "context/redaction.hpp"

namespace ebb::check {
namespace {

void check_against_fragment(const manifest::Node& document, std::string_view fragment,
                            manifest::Diagnostics& diagnostics) {
  const auto& module = document.module();
  const auto grammar = schema::Schema::compile(manifest::to_schema(*module.fragments->find(fragment)));
  report_faults(diagnostics, "SCHEMA_VIOLATION", describe(module), grammar, document);
}

void check_no_embeds(const manifest::Node& document, manifest::Diagnostics& diagnostics) {
  document.for_each([&](const manifest::Node& node) {
    if (node.tag != manifest::Node::Tag::IncludeText && node.tag != manifest::Node::Tag::IncludeBytes) return;
    diagnostics
        .error("INCLUDE_OUTSIDE_RESOURCE", node.position,
               fmt::format("{}: the file at '{}' is never read: only a resource can embed one",
                           describe(document.module()), node.path()))
        .with_help("move it onto the resource that needs the file");
  });
}

void check_redaction_paths(const manifest::Node* block, manifest::Diagnostics& diagnostics) {
  const auto* paths = block ? block->at("redact/paths") : nullptr;
  if (!paths) return;
  for (const auto* path : paths->children) {
    if (!path->is_string() || logging::parse_redaction_path(path->text())) continue;
    diagnostics
        .error("INVALID_REDACTION_PATH", path->position,
               fmt::format("'{}' is not a redaction path", path->text()))
        .with_help(R"(write one such as user.token, headers["x-key"], *.password or items[*].token)");
  }
}

void check_declared_inputs(const manifest::Node* block, manifest::Diagnostics& diagnostics) {
  if (!block) return;
  const auto& module = block->module();
  for (const auto* entry : block->children) {
    if (const auto* env = entry->find("env"); env && !module.is_application) {
      diagnostics
          .error("LIBRARY_ENV_KEY_REJECTED", env->key_position,
                 fmt::format("Telo.Library {}/{}: 'env:' is only permitted on Telo.Application entries",
                             block->key, entry->key))
          .with_help("bind the variable in the application, and pass it on in the import");
    }
  }
}

void check_given_inputs(const manifest::Import& import, const manifest::Node* declared,
                        const manifest::Node* given, manifest::Diagnostics& diagnostics) {
  if (!declared || (given && !given->is_map())) return;
  std::vector<std::string> names;
  for (const auto* entry : declared->children) {
    names.push_back(entry->key);
    const auto* value = given ? given->find(entry->key) : nullptr;
    const bool has_default = entry->find("default") != nullptr;
    if (!value && !has_default) {
      diagnostics
          .error("IMPORT_INPUT_MISSING", import.position,
                 fmt::format("import '{}': required {} input '{}' is not provided", import.alias,
                             declared->key, entry->key))
          .with_note(entry->key_position, "the library declares it with no default")
          .with_help(
              fmt::format("write the import as {{source: ..., {}: {{{}: ...}}}}", declared->key, entry->key));
    }
    if (!value || (has_default && value->is_constant && value->value.is_null())) continue;
    if (const auto shape = try_compile(manifest::to_schema(*entry))) {
      // Telo hands a library whatever it is given, and applications rely on that.
      for (const auto& fault : find_faults(*shape, *value)) {
        fault.add_help(diagnostics.warning("SCHEMA_VIOLATION", fault.position,
                                           fmt::format("{}: {}", value->path(), fault.text())));
      }
    }
  }
  if (!given) return;
  for (const auto* value : given->children) {
    if (!declared->find(value->key)) report_stray_member(diagnostics, given->path(), *value, names);
  }
}

void check_runtime_choice(const manifest::Import& import, manifest::Diagnostics& diagnostics) {
  const auto* runtime = import.declaration->find("runtime");
  if (!runtime) return;
  bool admits_ours = false;
  runtime->for_each([&](const manifest::Node& label) {
    admits_ours = admits_ours || label.text() == "auto" || label.text() == "native" || label.text() == "any";
  });
  if (admits_ours) return;
  diagnostics
      .error("UNSUPPORTED_FIELD", runtime->key_position,
             fmt::format("import '{}': 'runtime' asks for controllers that Ebb cannot load", import.alias))
      .with_help("remove it: Ebb runs its own controllers");
}

void check_import(const manifest::Import& import, manifest::Diagnostics& diagnostics) {
  if (!import.declaration->parent) {
    check_against_fragment(*import.declaration, "Import", diagnostics);
    check_no_embeds(*import.declaration, diagnostics);
  }
  check_given_inputs(import, import.target->variables, import.variables, diagnostics);
  check_given_inputs(import, import.target->secrets, import.secrets, diagnostics);
  check_redaction_paths(import.logging, diagnostics);
  check_runtime_choice(import, diagnostics);
}

}  // namespace

void check_module_documents(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  for (const auto* module : checked_modules(graph)) {
    check_against_fragment(*module->document, module->is_application ? "Application" : "Library",
                           diagnostics);
    check_no_embeds(*module->document, diagnostics);
    check_redaction_paths(module->logging, diagnostics);
    check_declared_inputs(module->variables, diagnostics);
    check_declared_inputs(module->secrets, diagnostics);
    for (const auto* import : module->imports) check_import(*import, diagnostics);
  }
}

}  // namespace ebb::check
