// Keeps only the parts of a value that a schema declares, so that a response shows nothing else.
#pragma once

#include <deque>
#include <memory>

#include "ebb/value.hpp"

namespace ebb::schema {

struct Node;

class Projection {
 public:
  /// Throws ERR_SCHEMA_INVALID.
  explicit Projection(const Value& document);

  /// Each map that the schema describes gets its required members, its other declared ones with their
  /// defaults, and then those that `patternProperties` or a written `additionalProperties` admits.
  /// The schema must accept `value`.
  Value operator()(const Value& value) const;

 private:
  std::shared_ptr<const std::deque<Node>> nodes_;
};

}  // namespace ebb::schema
