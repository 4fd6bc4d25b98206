#include "manifest/handed_keys.hpp"

#include <set>

#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/structure/bodies.hpp"

namespace ebb::check {
namespace {

void check_keyed_handler(const Body& body, const manifest::Node& slot, manifest::Diagnostics& diagnostics) {
  if (const auto refusal = manifest::why_key_is_refused(*slot.reference.target)) {
    diagnostics.error("HANDLER_REFUSES_KEY", slot.position,
                      fmt::format("{} at '{}': {}", body.subject, slot.path(), *refusal));
  }
}

/// A library's resource may get a key from its importer, and a template's from the template's caller.
bool has_all_its_callers_in_sight(const manifest::Resource& resource) {
  return resource.module->is_application && resource.scope->type == manifest::Scope::Type::Module;
}

void check_key_setting(const manifest::Resource& resource, manifest::Diagnostics& diagnostics) {
  const manifest::Node* annotation = resource.kind->field->keyword(manifest::kTakesKey);
  const manifest::Node* setting =
      annotation ? resource.config->find(annotation->text_of("tunedBy")) : nullptr;
  if (!setting || resource.config->find(annotation->text_of("insteadOf"))) return;
  diagnostics
      .error("KEY_SETTING_WITHOUT_KEY", setting->key_position,
             fmt::format("{} has `{}`, but no key", resource.describe(), setting->key))
      .with_help(fmt::format("give it a `{}`, or make it the handler of a trigger that hands it one",
                             annotation->text_of("insteadOf")));
}

}  // namespace

void check_handed_keys(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  std::set<const manifest::Resource*> may_get_a_key;
  for (const auto& body : checked_bodies(graph)) {
    const bool may_pass_it_on = !body.resource || !body.resource->kind->module->is_builtin();
    body.root->for_each([&](const manifest::Node& node) {
      if (!node.reference.target) return;
      const std::optional<bool> hands_key = manifest::hands_key(node);
      if (hands_key == true) check_keyed_handler(body, node, diagnostics);
      if (hands_key != false || may_pass_it_on) may_get_a_key.insert(node.reference.target);
    });
  }
  for (const auto* resource : graph.resources) {
    if (has_all_its_callers_in_sight(*resource) && !may_get_a_key.contains(resource))
      check_key_setting(*resource, diagnostics);
  }
}

}  // namespace ebb::check
