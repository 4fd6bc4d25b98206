// The types that a graph declares: of contracts, of each module's globals, and of `self`. Each is made once.
#pragma once

#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cel/type.hpp"
#include "manifest/graph.hpp"

namespace ebb::check {

class GraphTypes {
 public:
  using Reading = cel::Types::Reading;

  explicit GraphTypes(const manifest::Graph& graph);

  cel::Type& add(cel::Type type = {}) { return types_.add(std::move(type)); }
  /// Unknown if there is no contract.
  const cel::Type& of_contract(const manifest::Contract* contract, Reading reading = Reading::Strict);
  /// As the kernel applies it, for which a bare map of properties is the schema of an object.
  const cel::Type& of_enforced_contract(const manifest::Contract* contract);
  const cel::Type& of_schema(const manifest::Node& schema, Reading reading = Reading::Strict);
  /// Has the fields `variables` and `secrets`.
  const cel::Type& settings(const manifest::Module& module, Reading reading);
  /// Has the fields `variables`, `secrets`, `ports`, `resources` and `module`.
  const cel::Type& globals(const manifest::Module& module);
  /// What a template's expressions see as `self`.
  const cel::Type& self(const manifest::Kind& kind);
  /// What `resources.NAME` is for a resource of `kind`.
  const cel::Type& published(const manifest::Kind& kind);

 private:
  const cel::Type& of_declarations(const manifest::Node* block, Reading reading);
  const cel::Type& of_ports(const manifest::Node* block);
  const cel::Type& of_metadata(const Value& metadata);
  const cel::Type& of_resources(const manifest::Module& module);

  cel::Types types_;
  std::unordered_map<const manifest::Module*, std::vector<const manifest::Resource*>> resources_;
  std::map<std::pair<const manifest::Contract*, Reading>, const cel::Type*> contracts_;
  std::unordered_map<const manifest::Contract*, const cel::Type*> enforced_contracts_;
  std::map<std::pair<const manifest::Node*, Reading>, const cel::Type*> schemas_;
  std::map<std::pair<const manifest::Module*, Reading>, const cel::Type*> settings_;
  std::unordered_map<const manifest::Module*, const cel::Type*> globals_;
  std::unordered_map<const manifest::Kind*, const cel::Type*> selves_;
  std::unordered_map<const manifest::Kind*, const cel::Type*> published_;
};

/// Adds a field. A name that already has another type gets an unknown one.
void merge_field(cel::Type& container, const std::string& name, const cel::Type& type);

}  // namespace ebb::check
