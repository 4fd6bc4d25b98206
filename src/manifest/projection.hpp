// `x-telo-schema-projection`: a resource's typed entries, such as a table's columns, as the schema of an
// object.
#pragma once

#include "manifest/workspace.hpp"

namespace ebb::manifest {

/// The schema of the field that a kind's projection keys on, which has the `x-telo-schema-map`. May be null.
const Node* projection_key_schema(const Kind& kind);

/// True if `schema` has an `x-telo-schema-projection-from` anywhere.
bool asks_for_projection(const Value& schema);

/// `contract` with each `x-telo-schema-projection-from` filled in from the reference that it names in the
/// config of `resource`.
const Contract& project_contract(Workspace& workspace, const Contract& contract, const Resource& resource);

}  // namespace ebb::manifest
