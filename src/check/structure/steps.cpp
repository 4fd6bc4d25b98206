#include <algorithm>
#include <span>
#include <unordered_map>

#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/structure/bodies.hpp"

namespace ebb::check {
namespace {

struct StepForm {
  /// The first names the form.
  std::vector<std::string_view> required;
  std::vector<std::string_view> optional;

  bool has(std::string_view key) const {
    return std::ranges::count(required, key) + std::ranges::count(optional, key) > 0;
  }
};

const StepForm kInvokeForm{{"invoke"}, {"name", "inputs", "when", "retry", "timeout"}};

const std::vector<StepForm> kStepForms{kInvokeForm,
                                       {{"value"}, {"name"}},
                                       {{"if", "then"}, {"name", "elseif", "else"}},
                                       {{"while", "do"}, {"name"}},
                                       {{"switch", "cases"}, {"name", "default"}},
                                       {{"try"}, {"name", "catch", "finally", "when"}},
                                       {{"throw"}, {"name"}}};

const std::vector<StepForm> kTargetForms{kInvokeForm, {{"ref"}, {"when"}}};

void check_step_form(const Body& body, const manifest::Node& step, std::span<const StepForm> forms,
                     manifest::Diagnostics& diagnostics) {
  const auto report = [&](manifest::Position position, const std::string& fault) -> manifest::Diagnostic& {
    return diagnostics.error("SCHEMA_VIOLATION", position,
                             fmt::format("{}: the step at '{}' {}", body.subject, step.path(), fault));
  };
  const auto form =
      std::ranges::find_if(forms, [&](const auto& candidate) { return step.find(candidate.required[0]); });
  if (form == forms.end()) {
    std::vector<std::string_view> heads;
    for (const auto& candidate : forms) heads.push_back(candidate.required[0]);
    report(step.position, "does nothing").with_help(fmt::format("give it one of {}", fmt::join(heads, ", ")));
    return;
  }
  const auto head = form->required[0];
  for (const auto key : form->required) {
    if (!step.find(key))
      report(step.find(head)->key_position, fmt::format("is missing required property '{}'", key));
  }
  for (const auto* member : step.children) {
    // A field of no form at all is reported with the rest of the config.
    const bool of_another =
        std::ranges::any_of(forms, [&](const auto& other) { return other.has(member->key); });
    if (form->has(member->key) || !of_another) continue;
    report(member->key_position, fmt::format("has '{}', so it cannot also have '{}'", head, member->key))
        .with_help(member->key == "when" ? "put it under the `then` of an `if` step"
                                         : "split it into two steps");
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
