// A manifest's nodes as a plain Value. It outlives releases, so this form never changes.
//
// Scalars, lists and maps are themselves, and no text is an expression. Anything else is a map of one tag:
//   {"!cel": SOURCE}   {"!ref": NAME}
//   {"!text": [TEXT, SOURCE, TEXT, ...]}   {"!sql": [TEXT, SOURCE, TEXT, ...]}
// A key of the manifest that starts with "!" is stored with one more.
#pragma once

#include <string>
#include <string_view>

#include "manifest/graph.hpp"

namespace ebb::manifest {

struct Storage;

Value store_computed(const Node& node);
Value store_reference(std::string_view name);
std::string store_key(const std::string& key);

/// The nodes of one document, ready to be bound. Their positions show `title` and their path from `name`.
Node& restore_document(Storage& storage, const Value& stored, const Module& module, std::string_view title,
                       const std::string& name);

}  // namespace ebb::manifest
