#include "modules/ai/toolbox.hpp"

#include <algorithm>
#include <mutex>

#include <fmt/format.h>

#include "kernel/callee.hpp"
#include "kernel/host.hpp"
#include "kernel/hosts/named_methods.hpp"
#include "kernel/passage.hpp"
#include "modules/ai/providers.hpp"

namespace ebb::modules::ai {
namespace {

Error faulty_provider(const Ref& provider, std::string_view fault) {
  return {"ERR_CONTRACT_VIOLATION", fmt::format("the tool provider '{}' {}", provider.name(), fault)};
}

Value call_in_host(const Ref& provider, std::string_view method, const Value& inputs) {
  auto* hosted = provider.as_if<kernel::hosts::NamedMethods>();
  if (!hosted || !hosted->has(method))
    throw faulty_provider(provider, fmt::format("has no method `{}`", method));
  return hosted->call(method, inputs);
}

List list_tools_of(const Ref& provider) {
  // The list serves every later run too, so it belongs to no boundary, change or journal of this one.
  const InvokeContext& caller = InvokeContext::current();
  const ContextScope apart{ResourceContext::root_context(caller.cancellation()).with_trace(caller.trace())};
  const Value listing = as_read([&] {
    auto* own = provider.as_if<ToolProvider>();
    return own ? own->list_tools() : call_in_host(provider, "listTools", Map{});
  });
  const auto is_tool = [](const Value& tool) {
    return tool["name"].is_string() && tool["parameters"].is_map();
  };
  if (!listing.is_list() || !std::ranges::all_of(listing.as_list(), is_tool))
    throw faulty_provider(provider, "must list its tools as {name, description, parameters}");
  return listing.as_list();
}

bool is_offered(const Toolbox::Source& source, const Value& name) {
  const auto is_in = [&](const Value& names) {
    return names.is_list() && std::ranges::count(names.as_list(), name) > 0;
  };
  return (source.include.is_null() || is_in(source.include)) && !is_in(source.exclude);
}

bool is_content_part(const Value& part) {
  if (part["type"] == "text") return part["text"].is_string();
  return part["type"] == "image" && part["mediaType"].is_string() &&
         (part["data"].is_string() || part["data"].is_bytes());
}

Value as_content(const Value& result) {
  if (result.is_string()) return result;
  if (is_content_part(result)) return List{result};
  if (result.is_list() && !result.as_list().empty() && std::ranges::all_of(result.as_list(), is_content_part))
    return result;
  try {
    return to_json(result);
  } catch (const Error& error) {
    throw Error{error.code(), "the tool ran, but its result is not data: " + error.message()};
  }
}

}  // namespace

Toolbox::Toolbox(const std::vector<Source>& sources) {
  for (const Source& source : sources) {
    for (const Value& listed : list_tools_of(source.provider)) {
      if (is_offered(source, listed["name"])) add(source, listed);
    }
  }
}

void Toolbox::add(const Source& source, const Value& listed) {
  const std::string own_name{listed["name"].as_string()};
  const std::string name = source.prefix + own_name;
  const auto [tool, is_new] = tools_.emplace(name, Tool{source.provider, own_name});
  if (!is_new) {
    throw Error{"ERR_AGENT_TOOL_COLLISION",
                fmt::format("'{}' and '{}' both offer a tool named '{}'; give one of them a `prefix`",
                            tool->second.provider.name(), source.provider.name(), name)};
  }
  Map offered{{"name", name}};
  if (listed["description"].is_string()) offered.set("description", listed["description"]);
  offered.set("parameters", listed["parameters"]);
  listing_.push_back(std::move(offered));
}

Value Toolbox::call(std::string_view name, const Value& arguments) const {
  const auto found = tools_.find(name);
  if (found == tools_.end()) throw Error{"ERR_AGENT_UNKNOWN_TOOL", fmt::format("no such tool \"{}\"", name)};
  const Tool& tool = found->second;
  return as_content(kernel::Passage::through(kernel::Passage::of(tool.provider), [&] {
    if (auto* own = tool.provider.as_if<ToolProvider>()) return own->call_tool(tool.name, arguments);
    return call_in_host(tool.provider, "callTool", Map{{"name", tool.name}, {"arguments", arguments}});
  }));
}

std::string Toolbox::callee_of(std::string_view name) const {
  const auto found = tools_.find(name);
  if (found == tools_.end()) return {};
  const Tool& tool = found->second;
  const auto* own = tool.provider.as_if<ToolProvider>();
  if (std::string callee = own ? own->callee_of(tool.name) : ""; !callee.empty()) return callee;
  return kernel::callee_in_journal(kernel::declaration_of(tool.provider), tool.provider.name());
}

LazyToolbox::LazyToolbox(const Config& providers) {
  for (const Config& entry : providers.items()) {
    sources_.push_back({entry["provider"].ref(), entry["prefix"].text(), entry["include"].value(),
                        entry["exclude"].value()});
  }
}

const Toolbox& LazyToolbox::get() {
  const std::lock_guard lock{mutex_};
  if (!toolbox_) toolbox_.emplace(sources_);
  return *toolbox_;
}

}  // namespace ebb::modules::ai
