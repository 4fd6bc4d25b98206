#include "modules/http-server/request_schema.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "modules/http-dispatch/outcomes.hpp"
#include "modules/http-server/visit.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_server {
namespace {

bool declares_stream(const Value& document) {
  const Value& type = document["x-telo-type"];
  const Value stream{"Telo.Stream"};
  return type == stream || type["name"] == stream || document["x-telo-stream"] == Value{true};
}

Value with_lower_case_names(const Value& document) {
  Map lowered = document.as_map();
  if (document["properties"].is_map()) {
    Map properties;
    for (const auto& [name, schema] : document["properties"].as_map()) {
      properties.set(to_lower_ascii(to_text(name)), schema);
    }
    lowered.set("properties", properties);
  }
  if (document["required"].is_list()) {
    List required;
    for (const Value& name : document["required"].as_list())
      required.push_back(to_lower_ascii(to_text(name)));
    lowered.set("required", required);
  }
  return lowered;
}

/// Where the schema declares each step of an issue's path. Telo reports the fault that it declares first.
std::vector<std::ptrdiff_t> declared_order(const Value& document, const schema::Issue& issue) {
  std::vector<std::ptrdiff_t> places;
  const Value* schema = &document;
  for (const std::string_view step : http::split_list(issue.path, '/')) {
    if (!(*schema)["properties"].is_map()) break;
    const Map& properties = (*schema)["properties"].as_map();
    places.push_back(std::ranges::find(properties, Value{step}, &Map::Entry::key) - properties.begin());
    schema = &(*schema)["properties"][step];
  }
  return places;
}

/// The issue's message without the detail that Telo's validator does not give.
std::string short_message(const schema::Issue& issue) {
  const std::string& keyword = issue.keyword;
  if (keyword == "const") return "must be equal to constant";
  if (keyword != "type" && keyword != "enum" && keyword != "additionalProperties") return issue.message;
  std::string message = issue.message.substr(0, issue.message.find(" ("));
  for (std::size_t at = 0; keyword == "type" && (at = message.find(" or ")) != std::string::npos;) {
    message.replace(at, 4, ",");
  }
  return message;
}

}  // namespace

RequestSchema::RequestSchema(std::string_view part, const Value& document) : part_{part} {
  is_stream_ = declares_stream(document);
  is_declared_ = !document.is_null() && !is_stream_;
  if (is_declared_)
    schema_ = schema::Schema::compile(part == "headers" ? with_lower_case_names(document) : document);
}

Value RequestSchema::admit(Value value) const {
  if (!is_declared_) return value;
  value = schema_.prepare(std::move(value), {.coerce_types = true, .drop_forbidden = true});
  if (!schema_.accepts(value)) throw InvalidRequest{describe_refusal(value)};
  return value;
}

// Clients of a Telo application match on this body, so its wording is kept, odd as it is below the top level:
// "body/amount be integer".
http::Response RequestSchema::describe_refusal(const Value& value) const {
  const std::vector<schema::Issue> issues = schema_.validate(value);
  const schema::Issue& issue = *std::ranges::min_element(issues, {}, [&](const schema::Issue& candidate) {
    return declared_order(schema_.document(), candidate);
  });

  Map detail{{"location", part_}, {"path", ""}, {"message", short_message(issue)}};
  if (issue.keyword == "required") {
    detail.set("path", issue.property);
    detail.set("message", "is a required property");
  } else if (!issue.path.empty()) {
    std::string message = short_message(issue);
    if (message.starts_with("must ")) message.erase(0, 5);
    detail.set("message",
               fmt::format("{}{} {}", part_ == "query" ? "querystring" : part_, issue.path, message));
  }
  return http_dispatch::json_response(400, Map{{"error", "ValidationError"},
                                               {"message", "Request validation failed"},
                                               {"status", 400},
                                               {"details", List{detail}}});
}

}  // namespace ebb::modules::http_server
