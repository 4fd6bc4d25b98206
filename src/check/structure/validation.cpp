#include "check/structure/validation.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "check/structure/bodies.hpp"
#include "manifest/fields.hpp"
#include "value/text.hpp"

namespace ebb::check {
namespace {

class NotKnownYet : public Object {
 public:
  std::string_view type_name() const override { return "expression"; }
};

bool is_not_known_yet(const Object& object) { return dynamic_cast<const NotKnownYet*>(&object) != nullptr; }

Value with_placeholders(const manifest::Node& node) {
  if (node.is_constant) return node.value;
  if (node.is_list()) {
    List items;
    for (const auto* item : node.children) items.push_back(with_placeholders(*item));
    return items;
  }
  if (!node.is_map()) return Value::object(std::make_shared<NotKnownYet>());
  Map members;
  for (const auto* member : node.children) members.set(member->key, with_placeholders(*member));
  return members;
}

/// The names under `properties` of the part of `document` that governs the value at `path`.
std::vector<std::string> names_declared_at(const Value& document, const std::vector<std::string>& path) {
  const Value* part = &follow_refs(document, document);
  for (const auto& step : path) {
    const Value* next = &(*part)["properties"][step];
    if (next->is_null()) next = &(*part)["items"];
    if (next->is_null()) next = &(*part)["additionalProperties"];
    part = &follow_refs(document, *next);
  }
  std::vector<std::string> names;
  if (const Value& properties = (*part)["properties"]; properties.is_map()) {
    for (const auto& [name, property] : properties.as_map()) names.emplace_back(name.as_string());
  }
  return names;
}

SchemaFault locate_issue(const schema::Schema& schema, const manifest::Node& root, schema::Issue issue) {
  const auto* node = root.at(issue.path);
  if (!node) node = &root;
  SchemaFault fault{node, heading_of(*node), std::move(issue)};
  const auto* member = node->find(fault.issue.property);
  if (member && !fault.issue.property.empty()) fault.position = member->key_position;
  if (fault.issue.keyword == "additionalProperties") {
    fault.allowed_names = names_declared_at(schema.document(), schema::split_pointer(fault.issue.path));
    if (fault.allowed_names.empty()) fault.allowed_names = manifest::property_names(*node->field);
  }
  return fault;
}

}  // namespace

std::string SchemaFault::text() const {
  return (issue.path.empty() ? "/" : issue.path) + " " + issue.message;
}

void SchemaFault::add_help(manifest::Diagnostic& diagnostic) const {
  if (issue.keyword == "additionalProperties") {
    diagnostic.with_label("unknown field");
    diagnostic.with_help(allowed_names.empty()
                             ? "remove it: no field is allowed here"
                             : fmt::format("the fields here are {}", fmt::join(allowed_names, ", ")));
    // The fix would replace a key, which no fix does.
    diagnostic.with_suggestion(issue.property, allowed_names).fix.clear();
  } else if (issue.keyword == "required") {
    diagnostic.with_help(fmt::format("add '{}'", issue.property));
  } else if (issue.keyword == "type" && node->is_string() && issue.message.starts_with("must be boolean")) {
    diagnostic.with_help("write true or false with no quotes, or put !cel before an expression");
  } else if (issue.keyword == "type" && node->value.is_number() &&
             issue.message.starts_with("must be string")) {
    diagnostic.with_help("put quotes around it");
  } else if (const auto* choices = node->field->keyword("enum"); choices && issue.keyword == "enum") {
    std::vector<std::string> names;
    names.reserve(choices->children.size());
    for (const auto* choice : choices->children) names.push_back(to_text(choice->value));
    diagnostic.with_suggestion(node->text(), names);
  }
}

std::optional<schema::Schema> try_compile(const Value& document) {
  try {
    return schema::Schema::compile(document);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<SchemaFault> find_faults(const schema::Schema& schema, const manifest::Node& node) {
  const auto value = with_placeholders(node);
  auto issues = schema.validate(value, is_not_known_yet);
  if (!issues.empty()) issues = schema.validate(schema.prepare(value), is_not_known_yet);
  std::vector<SchemaFault> faults;
  faults.reserve(issues.size());
  for (auto& issue : issues) faults.push_back(locate_issue(schema, node, std::move(issue)));
  return faults;
}

void report_faults(manifest::Diagnostics& diagnostics, std::string_view code, std::string_view subject,
                   const schema::Schema& schema, const manifest::Node& node) {
  for (const auto& fault : find_faults(schema, node)) {
    fault.add_help(
        diagnostics.error(std::string{code}, fault.position, fmt::format("{}: {}", subject, fault.text())));
  }
}

void report_stray_member(manifest::Diagnostics& diagnostics, std::string_view subject,
                         const manifest::Node& member, const std::vector<std::string>& known) {
  auto unwritten = known;
  std::erase_if(unwritten, [&](const std::string& name) {
    const auto* written = member.parent->find(name);
    return written && !written->is_default;
  });
  auto message = fmt::format("{}: nothing reads the field '{}'", subject, member.key);
  if (const auto match = manifest::closest_match(member.key, unwritten)) {
    diagnostics.error("SCHEMA_VIOLATION", member.key_position, std::move(message))
        .with_label("unknown field")
        .with_help(fmt::format("did you mean '{}'?", *match));
  } else {
    diagnostics.warning("UNKNOWN_FIELD", member.key_position, std::move(message))
        .with_help(fmt::format("remove it; the fields here are {}", fmt::join(known, ", ")));
  }
}

const Value& follow_refs(const Value& document, const Value& schema) {
  constexpr int kMaxHops = 32;
  const Value* part = &schema;
  for (int hop = 0; hop < kMaxHops; ++hop) {
    const Value& ref = (*part)["$ref"];
    if (!ref.is_string() || !ref.as_string().starts_with('#')) break;
    part = &document;
    for (const auto& step : schema::split_pointer(ref.as_string().substr(1))) part = &(*part)[step];
  }
  return *part;
}

}  // namespace ebb::check
