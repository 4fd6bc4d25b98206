#include "kernel/excerpts/writer.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <functional>

#include <fmt/format.h>

#include "kernel/excerpts/draft.hpp"
#include "kernel/excerpts/surroundings.hpp"
#include "kernel/instance.hpp"
#include "manifest/excerpt.hpp"
#include "manifest/schemas.hpp"
#include "manifest/step_bearers.hpp"
#include "manifest/stored_nodes.hpp"

namespace ebb::kernel {
namespace {

/// The members of a kind's document that say what it does, as against what it is.
constexpr std::array<std::string_view, 8> kBehaviourKeys{"resources", "base",  "invoke", "run",
                                                         "provide",   "mount", "inputs", "result"};

std::size_t level_of_kind(const manifest::Kind& own, const manifest::Kind* ancestor) {
  std::size_t level = 0;
  for (const manifest::Kind* kind = &own; kind != ancestor; kind = kind->parent) ++level;
  return level;
}

bool is_under_key(const manifest::Node& node, std::string_view key) {
  return node.key == key || (node.parent && is_under_key(*node.parent, key));
}

/// The name by which a plain text refers to a type. Empty if it is in no such place.
std::string type_named_by(const manifest::Node& text) {
  if (text.key == "$ref" && text.text().starts_with("telo://")) {
    std::string name{text.text().substr(7)};
    std::ranges::replace(name, '/', '.');
    return name;
  }
  const std::string& key = text.parent && text.parent->is_list() ? text.parent->key : text.key;
  const bool names_type = key == "extends" || key == "inputType" || key == "outputType";
  return std::string{names_type ? text.text() : ""};
}

class ExcerptWriter {
 public:
  explicit ExcerptWriter(const ExcerptRules& rules)
      : rules_{rules},
        bearers_{[&rules](const manifest::Kind& kind) { return rules.is_opaque(kind); },
                 [&rules](const manifest::Kind& kind) { return rules.counts_as_steps(kind); }} {}

  Value write(const Instance& subject, const std::vector<std::string>& fields) {
    const std::vector<LiveScope*> around = scopes_around(subject);
    ModuleDraft root{around.front()->module(), true};
    std::vector<ScopeDraft*> scopes{&root.scope};
    for (LiveScope* live : std::span{around}.subspan(1)) scopes.push_back(&enter(*scopes.back(), *live));

    OwnerDraft& owner = add_owner(subject.declaration(), *scopes.back());
    const std::size_t level = level_of_kind(*owner.declared.kind, &subject.lineage().kind());
    for (const std::string& field : fields) take_fields(owner, level, field);
    // What has a name is written from this queue: a chain of resources can be far deeper than a fiber's
    // stack.
    for (; !unwritten_.empty(); unwritten_.pop_front()) unwritten_.front()();

    List modules;
    root.store_in(modules);
    Map excerpt{{"format", manifest::kExcerptFormat}, {"modules", modules}};
    if (scopes.size() > 1) excerpt.set("scopes", store_scopes(std::span{scopes}.subspan(1)));
    excerpt.set("subject", owner.store());
    return excerpt;
  }

 private:
  /// Where a node is written.
  struct Site {
    ScopeDraft& scope;
    /// The kind whose fields it is among. Null in the part of a kind's document that says what it is.
    const manifest::Kind* holder = nullptr;
    bool is_inside_opaque = false;
  };

  static List store_scopes(std::span<ScopeDraft* const> scopes) {
    List list;
    for (const ScopeDraft* scope : scopes) {
      Map stored =
          scope->live->owner() ? Map{{"owner", scope->self->store()}, {"level", scope->level}} : Map{};
      scope->store_in(stored);
      list.push_back(stored);
    }
    return list;
  }

  // The subject, and the scopes around it.

  OwnerDraft& add_owner(const manifest::Resource& declared, ScopeDraft& scope) {
    take_kind(scope.module, declared.kind_node->text(), false);
    return owners_.emplace_back(OwnerDraft{declared, scope});
  }

  ScopeDraft& enter(ScopeDraft& outer, LiveScope& live) {
    if (!live.owner())
      return scopes_.emplace_back(ScopeDraft{outer.module, &live, &outer, outer.self, outer.level});
    OwnerDraft& owner = add_owner(live.owner()->declaration(), outer);
    const std::size_t level = level_of_kind(*owner.declared.kind, live.declared().kind);
    ModuleDraft& definer = *ancestor_of(owner, level).second;
    return scopes_.emplace_back(ScopeDraft{definer, &live, &definer.scope, &owner, level});
  }

  static std::pair<const manifest::Kind*, ModuleDraft*> ancestor_of(const OwnerDraft& owner,
                                                                    std::size_t level) {
    const manifest::Kind* kind = owner.declared.kind;
    ModuleDraft* definer = &owner.scope.module.reach_kind(owner.declared.kind_node->text());
    for (; level > 0; --level, kind = kind->parent)
      definer = &definer->reach_kind(kind->document->text_of("extends"));
    return {kind, definer};
  }

  /// Takes the field `key`, or all if it is empty, as the kind at `level` sees it: from the nearest `base`
  /// below.
  void take_fields(OwnerDraft& owner, std::size_t level, const std::string& key) {
    while (level-- > 0) {
      const auto [kind, definer] = ancestor_of(owner, level);
      if (!kind->base) continue;
      ScopeDraft& scope = scopes_.emplace_back(ScopeDraft{*definer, nullptr, &definer->scope, &owner, level});
      return take_members(*kind->base, key, {scope, kind->parent}, definer->kinds[kind->name].base);
    }
    take_members(*owner.declared.config, key, {owner.scope, owner.declared.kind}, owner.fields);
  }

  void take_members(const manifest::Node& map, const std::string& key, const Site& site,
                    std::map<std::string, Value>& taken) {
    for (const manifest::Node* member : map.children) {
      if (member->is_default || (!key.empty() && member->key != key)) continue;
      taken.try_emplace(member->key);
      // Two owners of one kind share its `base`, and each has its own `self` to take from.
      if (!taken_members_.emplace(member, site.scope.self, &taken).second) continue;
      unwritten_.emplace_back(
          [this, member, site, &taken] { taken[member->key] = write_node(*member, site); });
    }
  }

  // Nodes.

  Value write_node(const manifest::Node& node, const Site& site) {
    if (node.is_map()) return write_members(node, site, {});
    if (node.is_list()) {
      List items;
      for (const manifest::Node* item : node.children) items.push_back(write_node(*item, site));
      return items;
    }
    if (node.is_computed()) {
      for (const manifest::Expression& expression : node.expressions) note_reads(expression, site.scope);
      return manifest::store_computed(node);
    }
    if (node.reference.target) return write_reference(node, site);
    if (node.is_string()) follow_text(node, site);
    return node.value;
  }

  Map write_members(const manifest::Node& map, const Site& site, Map stored) {
    for (const manifest::Node* member : map.children) {
      if (!member->is_default) stored.set(manifest::store_key(member->key), write_node(*member, site));
    }
    return stored;
  }

  void note_reads(const manifest::Expression& expression, ScopeDraft& scope) {
    const LiveScope& live = scope.live ? *scope.live : *scope.parent->live;
    for (const auto& [names, offset] : cel::member_chains(expression.ast)) {
      if (names[0] == "self" && scope.self)
        take_fields(*scope.self, scope.level, names.size() > 1 ? names[1] : "");
      if (const std::size_t length = length_of_read(live, names); length > 0)
        scope.module.reads.insert(fmt::format("{}", fmt::join(std::span{names}.first(length), ".")));
    }
  }

  /// Schemas and annotations name types and kinds by plain text.
  void follow_text(const manifest::Node& text, const Site& site) {
    if (const std::string name = type_named_by(text); !name.empty()) take_type(text, name, site.scope);
    if (site.holder) return;
    const std::string_view written = text.text().substr(0, text.text().find('/'));
    const manifest::Kind* kind = text.module().find_kind(written);
    // What a slot accepts matters only to the checker, except that a type may be written there in other ways.
    if (kind && (kind->capability == manifest::Capability::Type || !is_under_key(text, "x-telo-ref")))
      take_kind(site.scope.module, written, false);
  }

  void take_type(const manifest::Node& text, const std::string& name, ScopeDraft& scope) {
    const manifest::Resource* type = manifest::find_type(text, name);
    if (!type) return;
    const std::size_t dot = name.find('.');
    const manifest::Import* import =
        dot == std::string::npos ? nullptr : text.module().find_import(name.substr(0, dot));
    if (!import) return keep(*type, scope.holder_of(*type));
    std::vector route{import};
    if (type->module != import->target) {
      const auto& further = import->target->exported_resources.find(type->name)->second.route;
      route.insert(route.end(), further.begin(), further.end());
    }
    keep(*type, &scope.module.reach(route, type->name).scope);
  }

  // Resources.

  Value write_reference(const manifest::Node& node, const Site& site) {
    const manifest::Resource& target = *node.reference.target;
    if (target.origin == &node) return write_resource(target, site);
    const auto& route = node.reference.route;
    ScopeDraft* holder =
        route.empty() ? site.scope.holder_of(target) : &site.scope.module.reach(route, target.name).scope;
    const bool is_type = target.kind->capability == manifest::Capability::Type;
    if (is_type || (site.holder && !site.is_inside_opaque && manifest::may_be_called(node, *site.holder) &&
                    !rules_.is_opaque(*target.kind) && bearers_.leads_to_steps(target))) {
      keep(target, holder);
    } else {
      name(target, holder);
    }
    return manifest::store_reference(route.empty() ? target.name : route.front()->alias + "." + target.name);
  }

  static bool stores(const ScopeDraft* holder) {
    return holder && (holder->parent || holder->module.is_stored);
  }

  // Without a holder, a resource is in a `with:` or a template that is kept whole.

  void keep(const manifest::Resource& resource, ScopeDraft* holder) {
    if (!stores(holder) || !holder->resources.try_emplace(resource.name).second) return;
    unwritten_.emplace_back([this, &resource, holder] {
      holder->resources[resource.name] = write_resource(resource, {*holder});
    });
  }

  void name(const manifest::Resource& resource, ScopeDraft* holder) {
    if (!stores(holder) || holder->named.contains(resource.name)) return;
    Map entry{{"name", resource.name},
              {"kind", resource.kind->canonical_name},
              {"written", resource.kind_node->text()}};
    const Value identity = rules_.identity_of(holder->live->instance_of(resource)->worker());
    if (!identity.is_null()) entry.set("identity", identity);
    holder->named.emplace(resource.name, entry);
  }

  Value write_resource(const manifest::Resource& resource, const Site& around) {
    take_kind(around.scope.module, resource.kind_node->text(), true);
    const Site site{around.scope, resource.kind, around.is_inside_opaque || rules_.is_opaque(*resource.kind)};
    Map document = write_members(*resource.config, site, head_of_document(resource));
    const manifest::Scope* inner = resource.inner_scope;
    if (inner && !inner->named.empty()) {
      const manifest::Node& entries = *inner->resources.front()->kind_node->parent->parent;
      document.set(manifest::store_key(entries.key), write_entries(*inner, site));
    }
    return document;
  }

  List write_entries(const manifest::Scope& scope, const Site& site) {
    List entries;
    for (const manifest::Resource* resource : scope.resources) {
      if (!resource->origin) entries.push_back(write_resource(*resource, site));
    }
    return entries;
  }

  // Kinds.

  void take_kind(ModuleDraft& module, std::string_view written, bool whole) {
    const manifest::Kind& kind = *module.live.declared().find_kind(written);
    ModuleDraft& definer = module.reach_kind(written);
    if (!definer.is_stored || kind.module != &definer.live.declared()) return;
    if (!taken_kinds_.emplace(&definer, &kind, whole).second) return;
    KindDraft& draft = definer.kinds[kind.name];
    draft.is_whole = draft.is_whole || whole;
    unwritten_.emplace_back(
        [this, &kind, &definer, &draft] { draft.document = write_kind(kind, definer, draft.is_whole); });
  }

  Map write_kind(const manifest::Kind& kind, ModuleDraft& definer, bool whole) {
    if (kind.parent) take_kind(definer, kind.document->text_of("extends"), whole);
    const Site behaviour{definer.scope, kind.parent ? kind.parent : &kind, rules_.is_opaque(kind)};
    Map document;
    for (const manifest::Node* member : kind.document->children) {
      const std::string key = manifest::store_key(member->key);
      if (key == "metadata") {
        Map metadata{{"name", kind.name}};
        if (const manifest::Node* prefix = member->find("module")) metadata.set("module", prefix->value);
        document.set(key, metadata);
      } else if (std::ranges::find(kBehaviourKeys, key) == kBehaviourKeys.end()) {
        document.set(key, key == "kind" ? member->value : write_node(*member, {definer.scope}));
      } else if (whole && key != "resources") {
        document.set(key, write_node(*member, behaviour));
      }
    }
    if (kind.base && !whole) document.set("base", Map{});
    if (kind.body) document.set("resources", whole ? write_entries(*kind.body, behaviour) : List{});
    return document;
  }

  const ExcerptRules& rules_;
  manifest::StepBearers bearers_;
  std::deque<OwnerDraft> owners_;
  std::deque<ScopeDraft> scopes_;
  std::set<std::tuple<const manifest::Node*, const OwnerDraft*, const void*>> taken_members_;
  std::set<std::tuple<const ModuleDraft*, const manifest::Kind*, bool>> taken_kinds_;
  std::deque<std::function<void()>> unwritten_;
};

}  // namespace

Value write_excerpt(const Instance& subject, const std::vector<std::string>& fields,
                    const ExcerptRules& rules) {
  return ExcerptWriter{rules}.write(subject, fields);
}

}  // namespace ebb::kernel
