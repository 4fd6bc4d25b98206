#include "check/structure/reference_slots.hpp"

#include <fmt/format.h>

#include "check/structure/bodies.hpp"
#include "manifest/names.hpp"
#include "manifest/schemas.hpp"
#include "manifest/uses.hpp"

namespace ebb::check {
namespace {

const std::vector<std::string> kUseWords{"schema",   "dependency",      "call",
                                         "detached", "trigger.inbound", "trigger.consumer"};

void check_slot_kind(const manifest::Node& name, manifest::Diagnostics& diagnostics) {
  const auto text = name.text();
  if (text.find('#') != std::string_view::npos) {
    diagnostics
        .warning("X_TELO_REF_LEGACY_IDENTITY", name.position,
                 fmt::format("x-telo-ref '{}' uses the deprecated '<namespace>/<module>#<Kind>' form", text))
        .with_help("write Alias.Kind, Self.Kind or Telo.Kind");
  } else if (manifest::find_slot_kind(name)) {
    return;
  } else if (const auto* import = manifest::import_that_hides(name.module(), text)) {
    diagnostics
        .error("KIND_NOT_EXPORTED", name.position,
               fmt::format("x-telo-ref '{}' targets a kind that module '{}' does not export", text,
                           import->target->name))
        .with_help("add it to that module's exports.kinds");
  } else {
    diagnostics
        .error("X_TELO_REF_UNRESOLVED", name.position, fmt::format("x-telo-ref '{}' names no kind", text))
        .with_help("write Alias.Kind with an alias from 'imports', Self.Kind or Telo.Kind")
        .with_suggestion(text, manifest::visible_kind_names(name.module()));
  }
}

void check_use_words(const manifest::Node& use, manifest::Diagnostics& diagnostics) {
  for (const auto* word : use.is_list() ? use.children : std::vector{&use}) {
    manifest::Uses ignored;
    if (manifest::add_use(ignored, word->text())) continue;
    diagnostics
        .error("X_TELO_REF_INVALID_USE", word->position,
               fmt::format("'{}' is not a recognized use", word->text()))
        .with_help(fmt::format("the uses are {}", fmt::join(kUseWords, ", ")))
        .with_suggestion(word->text(), kUseWords);
  }
}

void check_slot_settings(const manifest::Node& annotation, manifest::Diagnostics& diagnostics) {
  if (manifest::slot_kind_names(annotation).empty()) {
    diagnostics.error("X_TELO_REF_MISSING_KIND", heading_of(annotation), "x-telo-ref declares no 'kind'");
  }
  const auto* use = annotation.find("use");
  if (!use) {
    diagnostics.error("X_TELO_REF_MISSING_USE", heading_of(annotation), "x-telo-ref declares no 'use'")
        .with_help(fmt::format("the uses are {}", fmt::join(kUseWords, ", ")));
  } else if (!use->is_map()) {
    check_use_words(*use, diagnostics);
  } else if (const auto* cases = use->find("cases"); cases && use->text_of("by").starts_with('/')) {
    for (const auto* chosen : cases->children) check_use_words(*chosen, diagnostics);
  } else {
    diagnostics.error("X_TELO_REF_INVALID_USE", heading_of(*use),
                      "a case map has a JSON Pointer 'by', and 'cases'");
  }
}

void check_branch_uses(const manifest::Node& branches, manifest::Diagnostics& diagnostics) {
  const manifest::Node* first = nullptr;
  for (const auto* branch : branches.children) {
    const auto* use = branch->at("x-telo-ref/use");
    if (!first) first = use;
    if (!use || use->value == first->value) continue;
    diagnostics
        .error("X_TELO_REF_USE_CONFLICT", use->position, "the branches of one slot declare different uses")
        .with_note(first->position, "the other is here")
        .with_help("write one x-telo-ref with a list of kinds");
  }
}

}  // namespace

void check_reference_slot(const manifest::Node& schema, manifest::Diagnostics& diagnostics) {
  if (const auto* branches = schema.find("anyOf")) check_branch_uses(*branches, diagnostics);
  const auto* annotation = schema.find("x-telo-ref");
  if (!annotation) return;
  for (const auto* name : manifest::slot_kind_names(*annotation)) check_slot_kind(*name, diagnostics);
  if (annotation->is_map()) check_slot_settings(*annotation, diagnostics);
}

}  // namespace ebb::check
