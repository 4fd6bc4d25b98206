// An excerpt is a part of a program as plain data: some fields of one resource, which is its subject, and
// what they reach. It is unevaluated, and is loaded beside a later program, whose resources it names.
//
// It outlives releases, so a change of this shape takes a new `format`. Empty members are left out.
//
//   {format: 1, modules: [MODULE...], scopes: [SCOPE...], subject: DOCUMENT}
//   MODULE    {name, imports: {ALIAS: "ebb:NAME" or a later index in `modules`}, exports: {kinds, resources},
//              kinds: [DOCUMENT...], resources: [DOCUMENT...], named: [NAMED...], reads: ["variables.x"...]}
//   SCOPE     {owner: DOCUMENT, level, resources: [DOCUMENT...], named: [NAMED...]}
//   NAMED     {name, kind: its canonical name, written: the kind as written, identity}
//   DOCUMENT  as in a manifest, in the form of stored_nodes.hpp. One written inline has its derived name.
//
// There is a MODULE for each import of a library, and the first is the outermost. `scopes` lead from that one
// in to the subject. One without an owner is a `with:`; any other is the template or the `base` of the kind
// that is `level` steps along `extends` from its owner's. An owner has only the fields that are read through
// `self`.
#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "manifest/load.hpp"

namespace ebb::manifest {

inline constexpr std::int64_t kExcerptFormat = 1;

struct Excerpt {
  /// One of the scopes around the subject.
  struct Enclosure {
    const Scope* scope = nullptr;
    /// Its place in `running_scopes`.
    std::size_t running = 0;
    /// Null unless it is a Template.
    const Resource* owner = nullptr;
    std::size_t level = 0;
  };

  Graph graph;
  /// The outermost first, which is the root module's.
  std::vector<Enclosure> enclosures;
  /// No reference leads to it, or to an owner.
  const Resource* subject = nullptr;
  /// Of the resources that are only named, and have one.
  std::unordered_map<const Resource*, Value> identities;
  /// What each module's expressions read, of all that existed when it was written.
  std::unordered_map<const Module*, std::set<std::string>> reads;
};

/// The program beside which an excerpt is loaded. It must outlast the excerpt.
struct RunningProgram {
  const Graph& graph;
  const Catalogue& catalogue;
  /// Those around today's subject, each with its module. The outermost is first.
  std::vector<std::pair<const Scope*, const Module*>> running_scopes;
};

/// `title` stands for a file's name in messages. Throws an Error if `data` cannot be read or linked. It is no
/// fault here that `running` lacks a resource that is named.
Excerpt load_excerpt(const Value& data, std::string_view title, const RunningProgram& running);

}  // namespace ebb::manifest
