// An excerpt while it is being written. It is sorted by name, so the order of a manifest's documents, and of
// the writing, leaves no trace.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "kernel/live_module.hpp"

namespace ebb::kernel {

struct ModuleDraft;
struct OwnerDraft;

/// What is taken from a module's scope, or from one around the subject.
struct ScopeDraft {
  ModuleDraft& module;
  /// Null for a `base`, which has no names of its own.
  LiveScope* live = nullptr;
  /// Where a name is looked up next.
  ScopeDraft* parent = nullptr;
  /// `self` is this one, as the kind that is `level` steps along its `extends` sees it. May be null.
  OwnerDraft* self = nullptr;
  std::size_t level = 0;

  std::map<std::string, Value> resources{};
  std::map<std::string, Value> named{};

  /// The draft of the scope that declares `resource`, here or further out. Null if there is none.
  ScopeDraft* holder_of(const manifest::Resource& resource);
  /// Adds `resources` and `named`.
  void store_in(Map& stored) const;
};

struct KindDraft {
  /// Without the members that say what it does, unless it is whole.
  Map document;
  bool is_whole = false;
  /// The members of its `base` that an owner needs.
  std::map<std::string, Value> base;
};

/// One instance of a module.
struct ModuleDraft {
  /// A built-in module is not stored: whatever is noted in its draft is dropped.
  ModuleDraft(LiveModule& live, bool is_stored)
      : live{live}, is_stored{is_stored}, scope{*this, &live.scope()} {}

  ModuleDraft& import(const std::string& alias);
  /// Exports `name` along `route`, which starts here, and gives the module at its end.
  ModuleDraft& reach(std::span<const manifest::Import* const> route, const std::string& name);
  /// Imports and exports what makes `written` the name of a kind here, and gives the module that defines it.
  ModuleDraft& reach_kind(std::string_view written);
  /// Appends it, and then those that it imports.
  void store_in(List& modules) const;

  LiveModule& live;
  bool is_stored;
  ScopeDraft scope;
  std::map<std::string, std::unique_ptr<ModuleDraft>> imports;
  std::map<std::string, KindDraft> kinds;
  std::set<std::string> exported_kinds;
  std::set<std::string> exported_resources;
  std::set<std::string> reads;
};

/// The subject, or the owner of a template around it: a resource of which only some fields are taken.
struct OwnerDraft {
  const manifest::Resource& declared;
  ScopeDraft& scope;
  std::map<std::string, Value> fields{};

  Value store() const;
};

/// `{kind, metadata: {name}}`.
Map head_of_document(const manifest::Resource& resource);

}  // namespace ebb::kernel
