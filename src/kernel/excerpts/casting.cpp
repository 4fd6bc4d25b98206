#include "kernel/excerpts/casting.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "kernel/excerpts/surroundings.hpp"
#include "kernel/instance.hpp"
#include "kernel/kernel.hpp"
#include "kernel/live_module.hpp"

namespace ebb::kernel {
namespace {

[[noreturn]] void refuse_excerpt(const std::string& reason) {
  throw Error{std::string{kExcerptUnavailable}, reason, {.data = Map{{"final", true}}}};
}

/// The running instances that have the name of `kept`, and are where it would be.
std::vector<Instance*> namesakes_of(const Instance& kept) {
  const LiveScope& scope = kept.scope();
  std::vector<LiveScope*> places;
  if (scope.running()) {
    places.push_back(scope.running());
  } else if (scope.owner()) {
    for (Instance* owner : namesakes_of(*scope.owner()))
      std::ranges::copy(owner->owned_scopes(), std::back_inserter(places));
  }
  std::vector<Instance*> namesakes;
  for (const LiveScope* place : places) {
    for (const auto& instance : place->instances()) {
      if (instance->name() == kept.name() && instance->worker().ready())
        namesakes.push_back(&instance->worker());
    }
  }
  return namesakes;
}

bool has_same_kind(const Instance& one, const Instance& other) {
  return one.declaration().kind->canonical_name == other.declaration().kind->canonical_name;
}

/// What is written inside a resource that is not made is not made either.
bool is_inside_unmade(const manifest::Resource& resource, const LiveScope& scope) {
  const manifest::Resource* holder = resource.holder;
  return holder && holder->scope == resource.scope && !scope.instances()[holder->index]->needs_initialising();
}

}  // namespace

ExcerptCasting::ExcerptCasting(const manifest::Excerpt& excerpt, const Instance& subject,
                               const ExcerptRules& rules)
    : excerpt_{excerpt}, rules_{rules} {
  for (Instance* running : subject.kernel().roster().members()) index(*running);
  for (const LiveScope* scope : scopes_around(subject)) {
    if (!scope->lasts_one_run() && !scope->casting()) continue;
    for (const auto& running : scope->instances()) index(running->worker());
  }
}

void ExcerptCasting::index(Instance& running) {
  if (!running.ready() || running.part() != Instance::Part::Whole) return;
  if (const Value identity = rules_.identity_of(running); !identity.is_null())
    by_identity_.emplace(rules_.key_of(identity), &running);
  for (const LiveScope* scope : running.owned_scopes()) {
    for (const auto& inner : scope->instances()) index(*inner);
  }
}

Instance* ExcerptCasting::find_identical(const Value& identity) const {
  const auto found = by_identity_.find(rules_.key_of(identity));
  return found == by_identity_.end() ? nullptr : found->second;
}

bool ExcerptCasting::is_only_fields(const manifest::Resource& resource) const {
  return &resource == excerpt_.subject ||
         std::ranges::count(excerpt_.enclosures, &resource, &manifest::Excerpt::Enclosure::owner) > 0;
}

Instance* ExcerptCasting::find_stand_in(const Instance& kept) const {
  if (const Value identity = rules_.identity_of(kept); !identity.is_null()) return find_identical(identity);
  if (!rules_.is_shared(*kept.declaration().kind)) return nullptr;
  for (Instance* namesake : namesakes_of(kept)) {
    if (has_same_kind(*namesake, kept)) return namesake;
  }
  return nullptr;
}

void ExcerptCasting::cast(LiveScope& scope) {
  for (const auto& instance : scope.instances()) {
    const manifest::Resource& declared = instance->declaration();
    if (declared.is_only_named || is_inside_unmade(declared, scope)) {
      instance->play(Instance::Part::None);
    } else if (is_only_fields(declared)) {
      instance->play(Instance::Part::Fields);
    } else if (Instance* running = find_stand_in(*instance)) {
      instance->borrow(*running);
    }
  }
  if (!is_open_) return;
  for (const auto& instance : scope.instances()) {
    if (instance->needs_initialising()) require_resource(instance->declaration(), scope, false);
  }
}

void ExcerptCasting::require_resource(const manifest::Resource& resource, LiveScope& scope,
                                      bool is_made_later) {
  if (!implementing_kind(*resource.kind, scope.module().kernel().modules()))
    refuse_excerpt(
        fmt::format("its steps use {}, whose controller this program no longer has", resource.describe()));
  require_nodes(resource.config, scope);
  require_scope_made_later(resource.inner_scope, scope);
  LiveModule* definer = &scope.module();
  std::string_view written = resource.kind_node->text();
  for (const manifest::Kind* kind = resource.kind; kind && !kind->module->is_builtin(); kind = kind->parent) {
    definer = &definer->definer_of(*kind, written);
    for (const manifest::Node* mapping : {kind->base, kind->inputs, kind->result})
      require_nodes(mapping, definer->scope());
    if (is_made_later) {
      for (const manifest::Scope* owned : {kind->body, kind->base_scope})
        require_scope_made_later(owned, definer->scope());
    }
    written = kind->document->text_of("extends");
  }
}

// A `with:` has no instances until it runs, when it is too late to refuse.
void ExcerptCasting::require_scope_made_later(const manifest::Scope* declared, LiveScope& around) {
  if (!declared || !required_scopes_.emplace(declared, &around.module()).second) return;
  for (const manifest::Resource* resource : declared->resources) require_resource(*resource, around, true);
}

void ExcerptCasting::require_nodes(const manifest::Node* nodes, LiveScope& scope) {
  if (!nodes) return;
  nodes->for_each([&](const manifest::Node& node) {
    if (node.reference.target && node.reference.target->is_only_named) {
      Instance& named = scope.resolve(node);
      if (named.part() == Instance::Part::None) require_named(named, node);
    }
    for (const manifest::Expression& expression : node.expressions) {
      for (const auto& [names, offset] : cel::member_chains(expression.ast)) require_read(names, node, scope);
    }
  });
}

void ExcerptCasting::require_read(const std::vector<std::string>& names, const manifest::Node& node,
                                  LiveScope& scope) const {
  const auto reads = excerpt_.reads.find(&node.module());
  if (reads == excerpt_.reads.end() || names.size() < 2) return;
  const manifest::Resource* kept =
      names[0] == "resources" && node.scope ? node.scope->find(names[1]) : nullptr;
  if (kept && !kept->is_only_named) return;
  for (std::size_t length = length_of_read(scope, names) + 1; length <= names.size(); ++length) {
    const std::string read = fmt::format("{}", fmt::join(std::span{names}.first(length), "."));
    if (!reads->second.contains(read)) continue;
    refuse_excerpt(
        fmt::format("its steps read {} of {}, which the manifest no longer has", read, node.module().name));
  }
}

void ExcerptCasting::require_named(Instance& named, const manifest::Node& reference) const {
  const manifest::Resource& declared = named.declaration();
  if (const auto identity = excerpt_.identities.find(&declared); identity != excerpt_.identities.end()) {
    Instance* running = find_identical(identity->second);
    if (!running) refuse_excerpt(rules_.describe(identity->second, declared) + " is gone");
    return named.borrow(*running);
  }
  const std::string need = fmt::format("its steps {} {} '{}'", reference.reference.uses.call ? "call" : "use",
                                       declared.kind_node->text(), named.name());
  Instance* running = named.scope().running() ? named.scope().running()->find(declared.name) : nullptr;
  if (!running) refuse_excerpt(need + ", which the manifest no longer has");
  if (!has_same_kind(*running, named))
    refuse_excerpt(
        fmt::format("{}, which is now of the kind {}", need, running->declaration().kind->canonical_name));
  named.borrow(*running);
}

}  // namespace ebb::kernel
