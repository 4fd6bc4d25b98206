#include "modules/mcp-server/resource.hpp"

#include "mcp/revisions.hpp"
#include "modules/mcp-server/rejection.hpp"
#include "modules/mcp-server/schemas.hpp"

namespace ebb::modules::mcp_server {

Resource::Resource(const Config& entry, const Logger& log)
    : Entry{entry, log, entry[entry["uri"] ? "uri" : "uriTemplate"].text(),
            listed_fields(entry, {"uri", "uriTemplate", "name", "title", "description", "mimeType"})} {
  if (entry["uriTemplate"]) template_.emplace(key());
}

Map Resource::read_from(const Catalogue<Resource>& resources, const Call& call) {
  const Value& uri = call.params()["uri"];
  if (!uri.is_string()) throw Rejection::invalid_params("`uri` must be a string");
  if (const Resource* exact = resources.find(uri); exact && !exact->is_template())
    return exact->read(call, {});
  for (const Resource* resource : resources.entries()) {
    if (!resource->is_template()) continue;
    if (const auto variables = resource->template_->match(uri.as_string()))
      return resource->read(call, *variables);
  }
  throw Rejection{{call.is_modern ? rpc::kInvalidParams : mcp::kResourceNotFound, "Resource not found",
                   Map{{"uri", uri}}}};
}

Map Resource::read(const Call& call, const Map& variables) const {
  const Value& uri = call.params()["uri"];
  return respond(call, {{"uri", uri}, {"arguments", variables}}, [&](const Value& rendered) {
    require_valid_result(resource_result_schema(), rendered, "result");
    List contents;
    for (const Value& given : rendered["contents"].as_list()) {
      Map item{{"uri", uri}};
      if (const Value& type = listing()["mimeType"]; !type.is_null()) item.set("mimeType", type);
      for (const auto& [name, value] : given.as_map()) item.set(name, value);
      contents.push_back(std::move(item));
    }
    Map result = rendered.as_map();
    result.set("contents", std::move(contents));
    return result;
  });
}

}  // namespace ebb::modules::mcp_server
