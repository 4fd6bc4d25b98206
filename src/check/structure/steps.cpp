#include <algorithm>
#include <span>
#include <unordered_map>

#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/structure/bodies.hpp"
#include "check/structure/validation.hpp"

namespace ebb::check {
namespace {

struct StepForm {
  /// The first names the form.
  std::vector<std::string> fields;
  /// How many of them, from the first, a step must have.
  std::size_t required = 1;
  /// Telo refuses other fields on these forms, and passes over them on the rest.
  bool is_closed = false;
};

const StepForm kInvokeForm{{"invoke", "name", "inputs", "when", "retry", "timeout"}, 1, true};

const std::vector<StepForm> kStepForms{kInvokeForm,
                                       {{"value", "name"}},
                                       {{"if", "then", "name", "elseif", "else"}, 2},
                                       {{"while", "do", "name"}, 2},
                                       {{"switch", "cases", "name", "default"}, 2},
                                       {{"try", "name", "catch", "finally", "when"}},
                                       {{"throw", "name"}}};

const std::vector<StepForm> kTargetForms{kInvokeForm, {{"ref", "when"}, 1, true}};

void check_step_part(const Body& body, const manifest::Node* part, const std::vector<std::string>& fields,
                     manifest::Diagnostics& diagnostics) {
  if (!part || !part->is_map()) return;
  for (const auto* member : part->children) {
    if (std::ranges::count(fields, member->key) == 0)
      report_stray_member(diagnostics, body.subject, *member, fields);
  }
}

void check_step_form(const Body& body, const manifest::Node& step, std::span<const StepForm> forms,
                     manifest::Diagnostics& diagnostics) {
  const auto report = [&](manifest::Position position, const std::string& fault) -> manifest::Diagnostic& {
    return diagnostics.error("SCHEMA_VIOLATION", position,
                             fmt::format("{}: the step at '{}' {}", body.subject, step.path(), fault));
  };
  std::vector<std::string> heads;
  for (const auto& candidate : forms) heads.push_back(candidate.fields[0]);
  const auto form =
      std::ranges::find_if(forms, [&](const auto& candidate) { return step.find(candidate.fields[0]); });
  if (form == forms.end()) {
    auto& diagnostic = report(step.position, "does nothing");
    diagnostic.with_help(fmt::format("give it one of {}", fmt::join(heads, ", ")));
    for (const auto* member : step.children) diagnostic.with_suggestion(member->key, heads).fix.clear();
    return;
  }
  const auto& head = form->fields[0];
  for (const auto& key : std::span{form->fields}.first(form->required)) {
    if (!step.find(key))
      report(step.find(head)->key_position, fmt::format("is missing required property '{}'", key));
  }
  for (const auto* member : step.children) {
    if (std::ranges::count(form->fields, member->key) > 0) continue;
    if (form->is_closed || std::ranges::count(heads, member->key) > 0) {
      report(member->key_position, fmt::format("has '{}', so it cannot also have '{}'", head, member->key))
          .with_help(fmt::format("its fields are {}", fmt::join(form->fields, ", ")))
          .with_suggestion(member->key, form->fields)
          .fix.clear();
    } else {
      report_stray_member(diagnostics, body.subject, *member, form->fields);
    }
  }
  check_step_part(body, step.find("throw"), {"code", "message", "data"}, diagnostics);
  if (const auto* branches = step.find("elseif")) {
    for (const auto* branch : branches->children) check_step_part(body, branch, {"if", "then"}, diagnostics);
  }
}

void check_step_list(const Body& body, const manifest::Node& list, manifest::Diagnostics& diagnostics) {
  const bool is_boot = &list == list.module().targets;
  std::unordered_map<std::string_view, const manifest::Node*> names;
  for (const auto* step : list.children) {
    if (!step->is_map() || !(is_boot || step->field->is_fragment("Step"))) continue;
    check_step_form(body, *step, is_boot ? kTargetForms : kStepForms, diagnostics);
    const auto* name = step->find("name");
    if (!name) continue;
    if (name->is_computed()) {
      diagnostics.error("SCHEMA_VIOLATION", name->position,
                        fmt::format("{}: the name of a step cannot be computed", body.subject));
    } else if (const auto [first, added] = names.emplace(name->text(), name); !added) {
      diagnostics
          .warning("DUPLICATE_STEP_NAME", name->position,
                   fmt::format("{}: the result of the step '{}' replaces that of an earlier one",
                               body.subject, name->text()))
          .with_note(first->second->position, "the earlier one is here")
          .with_help("rename one of the two");
    }
  }
}

}  // namespace

void check_steps(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  for (const auto& body : checked_bodies(graph)) {
    body.root->for_each([&](const manifest::Node& node) {
      if (node.field->is_step_list && node.is_list()) check_step_list(body, node, diagnostics);
    });
  }
}

}  // namespace ebb::check
