// Works out which parts of a kind's schema govern each place in a config.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "manifest/workspace.hpp"

namespace ebb::manifest {

/// Makes each Field once, when it is first asked for.
class FieldIndex {
 public:
  explicit FieldIndex(Storage& storage) : storage_{storage} {}

  const Field& root(std::vector<const Node*> schemas) { return intern({.schemas = std::move(schemas)}); }
  const Field& member(const Field& map, std::string_view key);
  const Field& item(const Field& list, std::size_t index);

 private:
  using Schemas = std::vector<const Node*>;

  const Field& intern(Field written);

  Storage& storage_;
  std::map<std::pair<Schemas, Schemas>, const Field*> fields_;
  std::unordered_map<const Field*, std::map<std::string, const Field*, std::less<>>> members_;
};

// For a place that no node of the graph stands at, these work out a Field anew.
Field root_field(const Node& schema);
/// Of the member `name` or, in a list, of the item at that index.
Field inner_field(const Field& outer, std::string_view name);

/// The names under `properties` in any schema of `field`.
std::vector<std::string> property_names(const Field& field);

}  // namespace ebb::manifest
