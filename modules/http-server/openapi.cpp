#include "modules/http-server/openapi.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "modules/http-server/idempotency.hpp"
#include "modules/http-server/openapi_schema.hpp"
#include "modules/http-server/site.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_server {
namespace {

void add_parameters(std::string_view place, const Value& schema, Map& components, List& parameters) {
  if (!schema["properties"].is_map()) return;
  const SchemaWriter writer{schema, components};
  const List required = schema["required"].is_list() ? schema["required"].as_list() : List{};
  for (const auto& [name, declared] : schema["properties"].as_map()) {
    Map bare = declared.is_map() ? declared.as_map() : Map{};
    bare.erase("description");
    Map parameter = writer.with_examples(bare);
    parameter.set("in", place);
    parameter.set("name", name);
    parameter.set("required", place == "path" || std::ranges::count(required, name) > 0);
    if (!declared["description"].is_null()) parameter.set("description", declared["description"]);
    parameters.push_back(parameter);
  }
}

/// The declared schema of a path's parameters, with any that it leaves out as strings.
Value path_schema(const Value& declared, const PathPattern& pattern) {
  Map schema = declared.is_map() ? declared.as_map() : Map{};
  Map properties = declared["properties"].is_map() ? declared["properties"].as_map() : Map{};
  for (const std::string& name : pattern.names) {
    if (!properties.contains(name)) properties.set(name, Map{{"type", "string"}});
  }
  schema.set("properties", properties);
  return schema;
}

/// The body that an entry of `catches` sends unless it gives its own.
Value error_body_schema() {
  static const Value schema = parse_json(R"({"type": "object", "required": ["error"], "properties": {
    "error": {"type": "object", "required": ["code", "message"], "properties": {
      "code": {"type": "string"}, "message": {"type": "string"}, "data": {}}}}})");
  return schema;
}

Value unauthorized_outcome() {
  static const Value outcome = parse_json(R"({"status": 401, "type": "application/json", "schema": {
    "type": "object", "required": ["statusCode", "code", "error", "message"], "properties": {
      "statusCode": {"type": "integer"}, "code": {"type": "string"}, "error": {"type": "string"},
      "message": {"type": "string"}}}})");
  return outcome;
}

void describe_idempotency_problems(List& outcomes) {
  static const Value schema = parse_json(R"({"type": "object", "properties": {
    "type": {"type": "string"}, "title": {"type": "string"}, "status": {"type": "integer"},
    "code": {"type": "string"}, "detail": {"type": "string"}}})");
  for (const int status : {400, 409, 422}) {
    outcomes.push_back(Map{{"status", status}, {"type", "application/problem+json"}, {"schema", schema}});
  }
}

/// It takes the place of one that the route's own schema declares, since a document may not have both.
List with_idempotency_key(const List& parameters, bool is_required) {
  List all;
  for (const Value& other : parameters) {
    if (other["in"] != Value{"header"} || to_lower_ascii(other["name"].as_string()) != "idempotency-key") {
      all.push_back(other);
    }
  }
  all.push_back(
      Map{{"schema", Map{{"type", "string"}, {"minLength", 1}, {"maxLength", kLongestIdempotencyKey}}},
          {"in", "header"},
          {"name", "Idempotency-Key"},
          {"required", is_required},
          {"description", "A new value, such as a UUID. Send the same again to repeat a request safely."}});
  return all;
}

/// Adds what the entries of `returns` or `catches` may send: `{status, type?, schema?}` for each.
void describe_outcomes(const Config& entries, List& outcomes) {
  for (const Config& entry : entries.items()) {
    const Value status = entry["status"].integer();
    outcomes.push_back(Map{{"status", status}});
    for (const Config& content : entry["content"].items()) {
      const bool sends_error = entries.key() == "catches" && !content["body"];
      outcomes.push_back(Map{{"status", status},
                             {"type", sends_error ? "application/json" : content.key()},
                             {"schema", sends_error ? error_body_schema() : content["schema"].schema()}});
    }
  }
}

/// The items that have a member `key`, by its value, in the order in which those first occur.
std::vector<std::pair<Value, List>> group_by(const List& items, std::string_view key) {
  std::vector<std::pair<Value, List>> groups;
  for (const Value& item : items) {
    if (item[key].is_null()) continue;
    auto group = std::ranges::find(groups, item[key], &std::pair<Value, List>::first);
    if (group == groups.end()) group = groups.insert(group, {item[key], {}});
    group->second.push_back(item);
  }
  return groups;
}

/// One media type of a response, from the outcomes that share both.
Map write_content(const List& outcomes, Map& components) {
  const auto schemas = group_by(outcomes, "schema");
  const bool is_open =
      std::ranges::any_of(outcomes, [](const Value& one) { return one["schema"].is_null(); });
  if (schemas.empty()) return {};
  if (schemas.size() == 1 && !is_open) {
    return SchemaWriter{schemas[0].first, components}.with_examples(schemas[0].first);
  }
  List choices;
  for (const Value& schema : std::views::keys(schemas)) {
    choices.push_back(SchemaWriter{schema, components}.write(schema));
  }
  if (is_open) choices.push_back(Map{});
  return {{"schema", Map{{"anyOf", choices}}}};
}

Value describe_status(const Value& status, const List& outcomes) {
  for (const Value& outcome : outcomes) {
    if (const Value& text = outcome["schema"]["description"]; !text.is_null()) return text;
  }
  return http::reason_phrase(static_cast<int>(status.as_int()));
}

Map write_responses(const List& outcomes, Map& components) {
  auto by_status = group_by(outcomes, "status");
  std::ranges::sort(by_status, {}, [](const auto& group) { return group.first.as_int(); });
  Map responses;
  for (const auto& [status, of_status] : by_status) {
    Map content;
    for (const auto& [type, of_type] : group_by(of_status, "type")) {
      content.set(type, write_content(of_type, components));
    }
    Map response{{"description", describe_status(status, of_status)}};
    if (!content.empty()) response.set("content", content);
    responses.set(to_text(status), response);
  }
  return responses;
}

/// Null for a route that is not meant to have one.
Value write_request_body(std::string_view method, const Value& schema, Map& components) {
  if (schema.is_null()) {
    if (method != "POST" && method != "PUT" && method != "PATCH") return {};
    return Map{{"required", false}, {"content", Map{{"application/json", Map{}}}}};
  }
  const Map content{{"application/json", SchemaWriter{schema, components}.with_examples(schema)}};
  Map body{{"required", true}, {"content", content}};
  if (!schema["description"].is_null()) body.set("description", schema["description"]);
  return body;
}

}  // namespace

Value describe_operation(const Config& route) {
  Map notes;
  for (const char* field : {"operationId", "summary", "tags", "description"}) {
    if (route[field]) notes.set(field, route[field].value());
  }
  Map operation{{"notes", notes}};
  for (const Config& part : route["request"]["schema"].items()) operation.set(part.key(), part.schema());

  List outcomes;
  describe_outcomes(route["returns"], outcomes);
  // Without `returns` the handler's result is the response, and a 200 unless it says otherwise.
  if (outcomes.empty()) outcomes.push_back(Map{{"status", 200}});
  describe_outcomes(route["catches"], outcomes);
  if (route["signature"]) outcomes.push_back(unauthorized_outcome());
  if (route["idempotencyKey"]) {
    describe_idempotency_problems(outcomes);
    operation.set("idempotencyKey", route["idempotencyKey"].text());
  }
  operation.set("outcomes", outcomes);
  return operation;
}

OpenApi::OpenApi(const Config& server)
    : info_{server["openapi"]["info"].value()},
      base_url_{server["baseUrl"].text("/")},
      follows_request_{!server["baseUrl"] && server["trustForwardedHeaders"].flag()} {}

void OpenApi::add(std::string_view method, const PathPattern& pattern, const Value& operation,
                  const Requirement& requirement) {
  Map written = operation["notes"].as_map();
  const Value body = write_request_body(method, operation["body"], components_);
  if (!body.is_null()) written.set("requestBody", body);
  List parameters;
  add_parameters("query", operation["query"], components_, parameters);
  add_parameters("path", path_schema(operation["params"], pattern), components_, parameters);
  add_parameters("header", operation["headers"], components_, parameters);
  if (const Value& key = operation["idempotencyKey"]; !key.is_null()) {
    parameters = with_idempotency_key(parameters, key == Value{"required"});
  }
  if (!parameters.empty()) written.set("parameters", parameters);
  List outcomes = operation["outcomes"].as_list();
  if (!requirement.is_open()) {
    written.set("security", write_security(requirement));
    outcomes.push_back(unauthorized_outcome());
  }
  written.set("responses", write_responses(outcomes, components_));

  const std::string path = pattern.spell("{", "}");
  Map methods = paths_.contains(path) ? paths_.find(path)->as_map() : Map{};
  methods.set(to_lower_ascii(method), written);
  paths_.set(path, methods);
}

List OpenApi::write_security(const Requirement& requirement) {
  List choices;
  for (const Authenticator* authenticator : requirement.authenticators()) {
    const Scheme& scheme = authenticator->scheme();
    security_schemes_.set(scheme.name(), scheme.description());
    const Value choice = Map{{scheme.name(), List{}}};
    if (std::ranges::count(choices, choice) == 0) choices.push_back(choice);
  }
  return choices;
}

Value OpenApi::document(const Visit& visit) const {
  const std::string url = follows_request_ ? visit.site().proxy_trust().origin(visit) : base_url_;
  Map components{{"schemas", components_}};
  if (!security_schemes_.empty()) components.set("securitySchemes", security_schemes_);
  return Map{{"openapi", "3.0.0"},
             {"info", info_},
             {"components", components},
             {"paths", paths_},
             {"servers", List{Map{{"url", url}}}}};
}

}  // namespace ebb::modules::http_server
