// The controllers, and the check of what they would refuse at start-up.
#include "kernel/modules.hpp"
#include "modules/mcp-server/http_endpoint.hpp"
#include "modules/mcp-server/progress.hpp"
#include "modules/mcp-server/stdio_server.hpp"

namespace ebb::modules::mcp_server {
namespace {

std::span<const manifest::Node* const> items_of(const manifest::Node* list) {
  if (!list || !list->is_list()) return {};
  return list->children;
}

template <class Compile>
void check_field(const manifest::Node* field, manifest::Diagnostics& diagnostics, Compile compile) {
  if (!field || field->is_computed()) return;
  try {
    compile(*field);
  } catch (const Error& error) {
    diagnostics.error(error.code(), field->key_position,
                      fmt::format("{}: {}", field->path(), error.message()));
  }
}

void check_entry(const manifest::Node& entry, manifest::Diagnostics& diagnostics) {
  using manifest::Node;
  for (const auto* name : {"argumentsSchema", "outputSchema"}) {
    check_field(entry.find(name), diagnostics,
                [](const Node& field) { return compile_tool_schema(manifest::to_schema(field)); });
  }
  check_field(entry.find("uriTemplate"), diagnostics,
              [](const Node& field) { return UriTemplate{field.text()}; });
}

void check_bundles(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  for (const manifest::Resource* resource : graph.resources) {
    if (resource->kind->module->builtin_name != "mcp-server") continue;
    for (const manifest::Node* entry : items_of(resource->config->find("entries")))
      check_entry(*entry, diagnostics);
  }
}

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_controller<Bundle<Tool>>("mcp-server/Tools");
  modules.add_controller<Bundle<Resource>>("mcp-server/Resources");
  modules.add_controller<Bundle<Prompt>>("mcp-server/Prompts");
  modules.add_controller<StdioServer>("mcp-server/StdioServer");
  modules.add_controller<HttpEndpoint>("mcp-server/HttpEndpoint");
  modules.add_controller<Progress>("mcp-server/Progress");
  modules.add_check(check_bundles);
}

}  // namespace ebb::modules::mcp_server
