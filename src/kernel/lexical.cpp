#include "kernel/lexical.hpp"

#include <algorithm>

#include "cel/references.hpp"
#include "kernel/formula.hpp"

namespace ebb::kernel {
namespace {

Value view_of(const Config& config) {
  if (config.is_ref()) return config.ref().snapshot();
  if (config.is_list()) {
    List items;
    for (const Config& item : config.items()) items.push_back(view_of(item));
    return items;
  }
  if (config.is_map()) {
    Map members;
    for (const Config& member : config.items()) members.set(member.key(), view_of(member));
    return members;
  }
  return config.value();
}

}  // namespace

std::optional<Config> Self::forward(const std::vector<std::string>& path) const {
  if (path.empty() || path.front() == "name" || path.front() == "kind" || path.front() == "metadata")
    return std::nullopt;
  Config place = config;
  for (const std::string& key : path) {
    if (place.is_ref()) return std::nullopt;
    place = place[key];
  }
  return place;
}

Value Self::view_for(const cel::Ast& expression) const {
  const std::vector<cel::MemberChain> chains = cel::member_chains(expression);
  Map view;
  for (const Config& field : config.items()) {
    const bool is_read = std::ranges::any_of(chains, [&](const cel::MemberChain& chain) {
      return chain.names[0] == "self" && (chain.names.size() == 1 || chain.names[1] == field.key());
    });
    if (is_read) view.set(field.key(), view_of(field));
  }
  view.set("name", name);
  view.set("kind", kind);
  view.set("metadata", Map{{"name", name}});
  return view;
}

Value Lexical::evaluate_once(const manifest::Node& node) const {
  {
    const std::lock_guard lock{mutex_};
    if (const auto known = evaluated_.find(&node); known != evaluated_.end()) return known->second;
  }
  Value value = compile_computed(node, *this, {})->evaluate({});
  const std::lock_guard lock{mutex_};
  return evaluated_.try_emplace(&node, std::move(value)).first->second;
}

}  // namespace ebb::kernel
