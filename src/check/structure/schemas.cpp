#include "manifest/schemas.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/structure/bodies.hpp"
#include "check/structure/reference_slots.hpp"
#include "manifest/names.hpp"
#include "schema/schema.hpp"
#include "value/text.hpp"

namespace ebb::check {
namespace {

void check_value_type(const manifest::Node& annotation, manifest::Diagnostics& diagnostics) {
  static const std::vector<std::string> kValueTypes{"Telo.Bytes", "Telo.Stream", "Telo.TcpPort",
                                                    "Telo.UdpPort"};
  const auto* name_node = annotation.find("name") ? annotation.find("name") : &annotation;
  const auto name = name_node->text();
  const bool is_legacy = name == "TcpPort" || name == "UdpPort";
  if (!is_legacy && std::ranges::find(kValueTypes, name) == kValueTypes.end()) {
    diagnostics
        .error("X_TELO_TYPE_UNKNOWN", name_node->position, fmt::format("'{}' is not a value type", name))
        .with_help(
            fmt::format("the value types are {}; name a shape with !ref", fmt::join(kValueTypes, ", ")))
        .with_suggestion(name.find('.') == name.npos ? "Telo." + std::string{name} : std::string{name},
                         kValueTypes);
    return;
  }
  for (const auto* argument : annotation.children) {
    if (argument->key == "name") continue;
    if (argument->key != "of" || name != "Telo.Stream") {
      diagnostics
          .error("X_TELO_TYPE_ARGUMENT_UNKNOWN", argument->key_position,
                 fmt::format("'{}' declares no type parameter '{}'", name, argument->key))
          .with_help("the only one is 'of', on Telo.Stream");
    } else if (const auto* inner = argument->is_string() ? argument : argument->find("x-telo-type")) {
      check_value_type(*inner, diagnostics);
    }
  }
}

void check_type_address(const manifest::Node& ref, manifest::Diagnostics& diagnostics) {
  const auto address = ref.text();
  if (!ref.is_string() || !address.starts_with("telo:") || manifest::resolve_schema_ref(ref)) return;
  const auto rest = address.substr(std::min(address.size(), std::string_view{"telo://"}.size()));
  const auto alias = rest.substr(0, rest.find_first_of("/#"));
  if (alias == "manifest" || alias == "Self" || ref.module().find_import(alias)) {
    diagnostics.error("SCHEMA_TYPE_REF_UNRESOLVED", ref.position,
                      fmt::format("schema $ref '{}': that module declares no Telo.Type named '{}'", address,
                                  address.substr(address.rfind('/') + 1)));
  } else {
    diagnostics
        .error(
            "SCHEMA_TYPE_REF_UNKNOWN_ALIAS", ref.position,
            fmt::format("schema $ref '{}': '{}' is not 'Self' or an import of this module", address, alias))
        .with_help("write telo://Self/Type or telo://Alias/Type");
  }
}

void check_schema_from(const manifest::Node& annotation, manifest::Diagnostics& diagnostics) {
  const auto text = annotation.text();
  const auto slash = text.find('/', 1);
  if (slash == std::string_view::npos) {
    diagnostics
        .error("INVALID_SCHEMA_FROM", annotation.position,
               fmt::format("x-telo-schema-from '{}' must have a '/' between its anchor and a JSON Pointer",
                           text))
        .with_help("write field/$defs/Name or Alias.Kind/$defs/Name");
  } else if (text.substr(0, slash).find('.') != std::string_view::npos &&
             !manifest::resolve_schema_from(annotation)) {
    diagnostics.error("SCHEMA_FROM_MISSING_PATH", annotation.position,
                      fmt::format("x-telo-schema-from: there is no kind '{}' with the schema path '{}'",
                                  text.substr(0, slash), text.substr(slash)));
  }
}

/// Each still works as its successor does.
void check_old_spellings(const manifest::Node& schema, manifest::Diagnostics& diagnostics) {
  const auto superseded = [&](const manifest::Node& keyword, std::string_view name) {
    diagnostics.warning("X_TELO_TYPE_DEPRECATED", keyword.key_position,
                        fmt::format("`{}: {}` is now written `x-telo-type: Telo.{}`", keyword.key,
                                    to_text(keyword.value), name));
  };
  for (const auto* keyword : schema.children) {
    const auto text = keyword->text();
    if (keyword->key == "x-telo-stream" && keyword->value == true) superseded(*keyword, "Stream");
    if (keyword->key == "x-telo-binary" && keyword->value == true) superseded(*keyword, "Bytes");
    if (keyword->key == "x-telo-type" && (text == "TcpPort" || text == "UdpPort")) superseded(*keyword, text);
    const bool is_scalar = text == "string" || text == "number" || text == "integer" || text == "boolean";
    if (keyword->key == "type" && is_scalar && schema.find("x-telo-ref")) {
      diagnostics
          .warning("X_TELO_REF_SCALAR_TYPE", keyword->key_position,
                   "`type` is no longer used beside `x-telo-ref`: a reference is written with `!ref`")
          .with_help("remove it");
    }
  }
}

void check_annotations(const manifest::Node& schema, manifest::Diagnostics& diagnostics) {
  if (const auto* type = schema.find("x-telo-type")) check_value_type(*type, diagnostics);
  if (const auto* ref = schema.find("$ref")) check_type_address(*ref, diagnostics);
  if (const auto* from = schema.find("x-telo-schema-from")) check_schema_from(*from, diagnostics);
  if (const auto* eval = schema.find("x-telo-eval");
      eval && eval->text() != "compile" && eval->text() != "runtime") {
    diagnostics.error("SCHEMA_VIOLATION", eval->position, "x-telo-eval must be 'compile' or 'runtime'");
  }
  check_old_spellings(schema, diagnostics);
  check_reference_slot(schema, diagnostics);
  for (const auto* inner : manifest::subschemas(schema)) check_annotations(*inner, diagnostics);
}

void check_written_schema(const manifest::Node* written, std::string_view subject,
                          manifest::Diagnostics& diagnostics) {
  if (!written || !written->is_map()) return;
  const auto reported = diagnostics.end() - diagnostics.begin();
  check_annotations(*written, diagnostics);
  const auto is_error = [](const auto& found) { return found.severity == manifest::Severity::Error; };
  if (std::any_of(diagnostics.begin() + reported, diagnostics.end(), is_error)) return;
  try {
    schema::Schema::compile(manifest::to_schema(*written));
  } catch (const Error& error) {
    const auto& path = error.data()["path"];
    const auto* faulty = path.is_string() ? written->at(path.as_string()) : nullptr;
    const auto position = heading_of(faulty ? *faulty : *written);
    diagnostics.error(
        "SCHEMA_COMPILE_ERROR", position,
        fmt::format("{}: '{}' failed to compile: {}", subject, written->path(), error.message()));
  }
}

/// A contract is a schema itself, or a type whose `schema` is.
const manifest::Node* schema_of_contract(const manifest::Node* contract) {
  return contract && contract->find("schema") ? contract->find("schema") : contract;
}

void check_module_schemas(const manifest::Module& module, manifest::Diagnostics& diagnostics) {
  for (const auto* block : {module.variables, module.secrets}) {
    if (!block) continue;
    for (const auto* entry : block->children) check_written_schema(entry, describe(module), diagnostics);
  }
  for (const auto* kind : module.kinds) {
    const auto& document = *kind->document;
    for (const auto* written :
         {document.find("schema"), document.find("status"), schema_of_contract(document.find("inputType")),
          schema_of_contract(document.find("outputType"))}) {
      check_written_schema(written, describe(*kind), diagnostics);
    }
    const auto* namesake = module.scope->find(kind->name);
    if (namesake && namesake->kind->capability == manifest::Capability::Type) {
      diagnostics
          .error("DUPLICATE_SCHEMA_ID", namesake->position,
                 fmt::format("Type '{}' collides with the kind '{}'", kind->name, kind->canonical_name))
          .with_note(kind->position, "the kind is declared here")
          .with_help("rename one of the two");
    }
  }
}

}  // namespace

void check_schemas(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  for (const auto* module : checked_modules(graph)) check_module_schemas(*module, diagnostics);
  for (const auto& body : checked_bodies(graph)) {
    body.root->for_each([&](const manifest::Node& node) {
      if (!node.is_map()) return;
      const bool is_own_contract =
          node.parent == body.root && body.resource && (node.key == "inputType" || node.key == "outputType");
      const bool is_bare_contract = is_own_contract || (node.field->is_reference && !is_inside_steps(node));
      if (is_bare_contract || node.field->is_fragment("JsonSchema7")) {
        check_written_schema(is_bare_contract ? schema_of_contract(&node) : &node, body.subject, diagnostics);
      }
    });
  }
}

}  // namespace ebb::check
