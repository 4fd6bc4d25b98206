#include <map>
#include <set>

#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/structure/bodies.hpp"
#include "check/structure/rule.hpp"

namespace ebb::check {
namespace {

constexpr std::string_view kResourceRules = "x-telo-resource-rules";
constexpr std::string_view kReferrerRules = "x-telo-referrer-rules";

class RuleChecker {
 public:
  explicit RuleChecker(manifest::Diagnostics& diagnostics) : diagnostics_{diagnostics} {}

  void check_declarations(const manifest::Kind& kind) {
    const auto* schema = kind.document->find("schema");
    if (!schema) return;
    for (const auto& rule : rules_in(schema->find(kResourceRules)))
      check_collection_pointer(kind, rule.entry());
    for (const auto& rule : rules_in(schema->find(kReferrerRules))) {
      const auto* filter = rule.entry().find("referrer");
      if (!filter || kind.module->find_kind(filter->text())) continue;
      diagnostics_.error("REFERRER_RULE_INVALID", filter->position,
                         fmt::format("'referrer: {}' names no kind", filter->text()));
    }
  }

  void check_resource(const manifest::Resource& resource) {
    const auto& rules = rules_in(resource.kind->field->keyword(kResourceRules));
    if (rules.empty()) return;
    const RuleArgument self{resource};
    for (const auto& rule : rules) {
      const auto pointer = rule.entry().text_of("in");
      if (pointer.empty()) {
        if (rule.is_broken(self, self, diagnostics_))
          rule.report(resource.describe(), resource.position, diagnostics_);
      } else if (const auto* collection = resource.config->at(pointer)) {
        for (const auto* element : collection->children) {
          if (!rule.is_broken(self, RuleArgument{*element}, diagnostics_)) continue;
          rule.report(fmt::format("{} at '{}'", resource.describe(), element->path()), heading_of(*element),
                      diagnostics_);
        }
      }
    }
  }

  void check_referrer(const manifest::Resource& referrer) {
    std::set<const manifest::Resource*> judged;
    std::optional<RuleArgument> argument;
    referrer.config->for_each([&](const manifest::Node& node) {
      const auto* target = node.reference.target;
      if (!target || !judged.insert(target).second) return;
      for (const auto& rule : rules_in(target->kind->field->keyword(kReferrerRules))) {
        if (!applies_to(rule, referrer)) continue;
        if (!argument) argument.emplace(referrer);
        if (!rule.is_broken(RuleArgument{*target}, *argument, diagnostics_)) continue;
        rule.report(fmt::format("{} at '{}' (required by {})", referrer.describe(), node.path(),
                                target->kind->canonical_name),
                    node.position, diagnostics_);
      }
    });
  }

 private:
  static bool applies_to(const Rule& rule, const manifest::Resource& referrer) {
    const auto* filter = rule.entry().find("referrer");
    const auto* kind = filter ? filter->module().find_kind(filter->text()) : nullptr;
    return !filter || (kind && referrer.kind->is_a(*kind));
  }

  /// `list` may be null.
  const std::vector<Rule>& rules_in(const manifest::Node* list) {
    const auto [entry, added] = rules_.try_emplace(list);
    if (!added || !list) return entry->second;
    const auto* invalid = list->key == kResourceRules ? "RESOURCE_RULE_INVALID" : "REFERRER_RULE_INVALID";
    if (!list->is_list()) {
      diagnostics_.error(invalid, heading_of(*list),
                         fmt::format("'{}' must be an array of rules", list->key));
      return entry->second;
    }
    std::set<std::string_view> codes;
    for (const auto* written : list->children) {
      auto rule = Rule::read(*written, diagnostics_);
      if (rule && !codes.insert(written->text_of("code")).second) {
        diagnostics_.error(
            invalid, written->find("code")->position,
            fmt::format("the code '{}' is already used by another rule", written->text_of("code")));
      }
      if (rule) entry->second.push_back(std::move(*rule));
    }
    return entry->second;
  }

  void check_collection_pointer(const manifest::Kind& kind, const manifest::Node& entry) {
    const auto* pointer = entry.find("in");
    if (!pointer) return;
    const auto text = pointer->text();
    const auto config_schema = kind.config_schema();
    const auto first_field = text.starts_with('/') ? text.substr(1, text.find('/', 1) - 1) : "";
    const Value& field = config_schema["properties"][first_field];
    const Value& type = field["type"];
    if (!field.is_null() && (!type.is_string() || type == "array" || type == "object")) return;
    diagnostics_
        .error("RESOURCE_RULE_INVALID", pointer->position,
               fmt::format("'in' points at '{}', which {}", text,
                           field.is_null() ? "this kind's schema does not declare" : "is not a collection"))
        .with_help(
            "write a JSON Pointer to a list or a map, or omit 'in' for a rule about the whole resource");
  }

  manifest::Diagnostics& diagnostics_;
  std::map<const manifest::Node*, std::vector<Rule>> rules_;
};

}  // namespace

void check_rules(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  RuleChecker checker{diagnostics};
  for (const auto* kind : checked_kinds(graph)) checker.check_declarations(*kind);
  for (const auto* resource : graph.resources) {
    if (resource->module->is_builtin()) continue;
    checker.check_resource(*resource);
    checker.check_referrer(*resource);
  }
}

}  // namespace ebb::check
