#include "modules/http-server/openapi.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "modules/http-server/site.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_server {
namespace {

constexpr std::string_view kLocalDefinitions = "#/$defs/";

/// Rewrites one self-contained JSON Schema in the dialect of OpenAPI 3.0, moving its `$defs` to `components`.
class SchemaWriter {
 public:
  SchemaWriter(const Value& root, Map& components) : prefix_{fmt::format("def-{}-", components.size())} {
    if (!root["$defs"].is_map()) return;
    for (const auto& [name, schema] : root["$defs"].as_map())
      components.set(prefix_ + to_text(name), write(schema));
  }

  Value write(const Value& schema) const {
    if (schema.is_list()) {
      List all;
      for (const Value& item : schema.as_list()) all.push_back(write(item));
      return all;
    }
    if (!schema.is_map()) return schema;
    Map written;
    for (const auto& [keyword, value] : schema.as_map()) write_keyword(to_text(keyword), value, written);
    return written;
  }

 private:
  void write_keyword(const std::string& keyword, const Value& value, Map& written) const {
    if (keyword == "properties" && value.is_map()) {
      Map properties;
      for (const auto& [name, schema] : value.as_map()) properties.set(name, write(schema));
      written.set(keyword, properties);
    } else if (keyword == "items" || keyword == "additionalProperties" || keyword == "not" ||
               keyword.ends_with("Of")) {
      written.set(keyword, write(value));
    } else if (keyword == "type" && value.is_list()) {
      write_types(value.as_list(), written);
    } else if (keyword == "const") {
      written.set("enum", List{value});
    } else if (keyword == "examples" && value.is_list()) {
      if (!value.as_list().empty()) written.set("example", value.as_list()[0]);
    } else if (keyword == "$ref" && to_text(value).starts_with(kLocalDefinitions)) {
      written.set(keyword,
                  "#/components/schemas/" + prefix_ + to_text(value).substr(kLocalDefinitions.size()));
    } else if (!keyword.starts_with('$')) {
      written.set(keyword, value);
    }
  }

  static void write_types(const List& types, Map& written) {
    List choices;
    for (const Value& type : types) {
      if (type != Value{"null"}) choices.push_back(Map{{"type", type}});
    }
    if (choices.size() == 1) written.set("type", choices[0]["type"]);
    if (choices.size() > 1) written.set("anyOf", choices);
    if (choices.size() < types.size()) written.set("nullable", true);
  }

  std::string prefix_;
};

/// `{schema}`, with the schema's examples beside it, as parameters and bodies have them.
Map with_examples(const Value& schema, const SchemaWriter& writer) {
  if (!schema["examples"].is_list()) return {{"schema", writer.write(schema)}};
  Map bare = schema.as_map();
  bare.erase("examples");
  Map holder{{"schema", writer.write(bare)}};
  const List& examples = schema["examples"].as_list();
  if (examples.size() == 1) holder.set("example", examples[0]);
  if (examples.size() <= 1) return holder;
  Map named;
  for (const Value& example : examples) {
    const bool has_parts = example.is_map() || example.is_list();
    named.set(has_parts ? fmt::format("example{}", named.size() + 1) : to_text(example),
              Map{{"value", example}});
  }
  holder.set("examples", named);
  return holder;
}

void add_parameters(std::string_view place, const Value& schema, Map& components, List& parameters) {
  if (!schema["properties"].is_map()) return;
  const SchemaWriter writer{schema, components};
  const List required = schema["required"].is_list() ? schema["required"].as_list() : List{};
  for (const auto& [name, declared] : schema["properties"].as_map()) {
    Map bare = declared.is_map() ? declared.as_map() : Map{};
    bare.erase("description");
    Map parameter = with_examples(bare, writer);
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

Map write_responses(const Value& schemas, Map& components) {
  if (schemas.as_map().empty()) return {{"200", Map{{"description", "Default Response"}}}};
  Map responses;
  for (const auto& [status, by_type] : schemas.as_map()) {
    Map content;
    for (const auto& [type, schema] : by_type.as_map()) {
      content.set(type, with_examples(schema, SchemaWriter{schema, components}));
    }
    const Value& description = by_type.as_map().begin()->value["description"];
    responses.set(status, Map{{"description", description.is_null() ? "Default Response" : description},
                              {"content", content}});
  }
  return responses;
}

}  // namespace

Value describe_operation(const Config& route) {
  Map notes;
  for (const char* field : {"operationId", "summary", "tags", "description"}) {
    if (route[field]) notes.set(field, route[field].value());
  }
  Map operation{{"notes", notes}};
  for (const Config& part : route["request"]["schema"].items()) operation.set(part.key(), part.schema());

  Map responses;
  for (const Config& entry : route["returns"].items()) {
    Map by_type;
    for (const Config& content : entry["content"].items()) {
      if (content["schema"]) by_type.set(content.key(), content["schema"].schema());
    }
    const std::string status = to_text(entry["status"].value());
    if (!by_type.empty() && !responses.contains(status)) responses.set(status, by_type);
  }
  operation.set("responses", responses);
  return operation;
}

OpenApi::OpenApi(const Config& server)
    : info_{server["openapi"]["info"].value()},
      base_url_{server["baseUrl"].text("/")},
      follows_request_{!server["baseUrl"] && server["trustForwardedHeaders"].flag()} {}

void OpenApi::add(std::string_view method, const PathPattern& pattern, const Value& operation) {
  Map written = operation["notes"].as_map();
  if (const Value& body = operation["body"]; !body.is_null()) {
    const Map content{{"application/json", with_examples(body, SchemaWriter{body, components_})}};
    Map request_body{{"required", true}, {"content", content}};
    if (!body["description"].is_null()) request_body.set("description", body["description"]);
    written.set("requestBody", request_body);
  }
  List parameters;
  add_parameters("query", operation["query"], components_, parameters);
  add_parameters("path", path_schema(operation["params"], pattern), components_, parameters);
  add_parameters("header", operation["headers"], components_, parameters);
  if (!parameters.empty()) written.set("parameters", parameters);
  written.set("responses", write_responses(operation["responses"], components_));

  const std::string path = pattern.spell("{", "}");
  Map methods = paths_.contains(path) ? paths_.find(path)->as_map() : Map{};
  methods.set(to_lower_ascii(method), written);
  paths_.set(path, methods);
}

Value OpenApi::document(const Visit& visit) const {
  const std::string url = follows_request_ ? visit.site().proxy_trust().origin(visit) : base_url_;
  return Map{{"openapi", "3.0.0"},
             {"info", info_},
             {"components", Map{{"schemas", components_}}},
             {"paths", paths_},
             {"servers", List{Map{{"url", url}}}}};
}

}  // namespace ebb::modules::http_server
