#include "modules/mcp-server/prompt.hpp"

#include <fmt/format.h>

#include "modules/mcp-server/rejection.hpp"
#include "modules/mcp-server/schemas.hpp"
#include "value/text.hpp"

namespace ebb::modules::mcp_server {
namespace {

Value prompt_listing(const Config& entry) {
  List arguments;
  for (const Config& argument : entry["arguments"].items()) {
    arguments.push_back(listed_fields(argument, {"name", "description", "required"}));
  }
  Map listing = listed_fields(entry, {"name", "title", "description"});
  listing.set("arguments", std::move(arguments));
  return listing;
}

}  // namespace

Prompt::Prompt(const Config& entry, const Logger& log)
    : Entry{entry, log, entry["name"].text(), prompt_listing(entry)} {
  if (entry["arguments"]) arguments_ = entry["arguments"].value().as_list();
}

Map Prompt::get(const Call& call) const {
  const Value given = call.arguments();
  for (const Value& argument : arguments_) {
    const std::string_view name = argument["name"].as_string();
    if (given[name].is_string() || (given[name].is_null() && argument["required"] != true)) continue;
    throw Rejection::invalid_params(
        fmt::format("The prompt '{}' needs text as its argument '{}'", key(), name));
  }
  return respond(call, {{"arguments", given}}, [](const Value& rendered) {
    require_valid_result(prompt_result_schema(), rendered, "result");
    return rendered.as_map();
  });
}

List Prompt::suggest(const Value& argument, std::string_view typed) const {
  const std::string start = to_lower_ascii(typed);
  List matches;
  for (const Value& declared : arguments_) {
    if (declared["name"] != argument || !declared["suggestions"].is_list()) continue;
    for (const Value& suggestion : declared["suggestions"].as_list()) {
      if (to_lower_ascii(suggestion.as_string()).starts_with(start)) matches.push_back(suggestion);
    }
  }
  return matches;
}

}  // namespace ebb::modules::mcp_server
