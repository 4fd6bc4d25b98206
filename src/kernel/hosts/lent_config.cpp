#include "kernel/hosts/lent_config.hpp"

#include <fmt/core.h>

#include "kernel/declared.hpp"
#include "kernel/host.hpp"
#include "kernel/hosts/errors.hpp"
#include "rpc/tags.hpp"
#include "value/text.hpp"

namespace ebb::kernel::hosts {
namespace {

/// A host that makes its names up from data has them compiled anew past this.
constexpr std::size_t kMostCompilations = 16;

bool is_step_list(const Config& config) {
  const manifest::Node* node = Declared::node(config);
  return node && node->field->is_step_list && node->is_list();
}

bool holds_a_resource(const Config& config) {
  if (config.is_ref() || is_step_list(config)) return true;
  return Declared::node(config) && (config.is_map() || config.is_list()) &&
         std::ranges::any_of(config.items(), holds_a_resource);
}

bool is_evaluated_for_each_call(const Config& config) {
  const manifest::Node* node = Declared::node(config);
  return node && node->parent && node->timing == manifest::Timing::Call && !holds_a_resource(config);
}

template <class Items>
auto& item_numbered(Items& items, const Value& number, std::string_view what) {
  if (number.is_int() && number.as_int() >= 0 && number.as_int() < std::ssize(items))
    return items[static_cast<std::size_t>(number.as_int())];
  throw Error{kProtocolBroken, fmt::format("the resource has no {} {}", what, to_text(number))};
}

}  // namespace

Value LentConfig::lend(const Config& config, Values& values) {
  if (config.is_ref()) {
    const Ref& target = refs_.emplace_back(config.ref());
    return rpc::tagged("ref", Map{{"ref", refs_.size() - 1},
                                  {"kind", declaration_of(target).kind->canonical_name},
                                  {"name", target.name()}});
  }
  if (is_step_list(config) || is_evaluated_for_each_call(config)) {
    fields_.push_back({config});
    return rpc::tagged("field", fields_.size() - 1);
  }
  if (!Declared::node(config) || !(config.is_map() || config.is_list())) return values.write(config.value());
  if (config.is_list()) {
    List items;
    for (const Config& item : config.items()) items.push_back(lend(item, values));
    return items;
  }
  Map members;
  for (const Config& member : config.items()) members.set(member.key(), lend(member, values));
  return escaped_map(std::move(members));
}

const Ref& LentConfig::ref(const Value& number) const { return item_numbered(refs_, number, "ref"); }

bool LentConfig::is_steps(const Value& number) const {
  return is_step_list(item_numbered(fields_, number, "field").config);
}

Value LentConfig::evaluate(const Value& number, const Map& names) {
  Names given;
  std::vector<const Value*> arguments;
  for (const auto& [name, value] : names) {
    given.emplace_back(name.as_string());
    arguments.push_back(&value);
  }
  return compiled_for(item_numbered(fields_, number, "field"), given)(arguments);
}

// Compiling may wait for another host, so no lock is held meanwhile.
LentConfig::Compiled LentConfig::compiled_for(Field& field, const Names& names) {
  if (const std::lock_guard lock{compiled_mutex_}; field.compiled.contains(names))
    return field.compiled[names];
  Compiled compiled = is_step_list(field.config)
                          ? Compiled{std::bind_front(&StepList::run, field.config.steps(names))}
                          : Compiled{std::bind_front(&Formula::evaluate, field.config.formula(names))};
  const std::lock_guard lock{compiled_mutex_};
  if (field.compiled.size() < kMostCompilations) field.compiled.emplace(names, compiled);
  return compiled;
}

}  // namespace ebb::kernel::hosts
