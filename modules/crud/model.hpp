// What follows from the `model` of a Crud.Resource.
#pragma once

#include "ebb/config.hpp"

namespace ebb::modules::crud {

class Model {
 public:
  /// Throws ERR_INVALID_VALUE if it has no properties.
  explicit Model(const Config& field);

  /// The column of `id` and of each property.
  Map columns() const;
  /// The schema of a new row.
  const Value& whole() const { return schema_; }
  /// The schema of a change. It requires nothing, and has no default that would overwrite a stored value.
  Value partial() const;
  /// whole(), but also refusing a member that an open model would let through to no column.
  Value strict() const;

 private:
  const Map& properties() const { return schema_["properties"].as_map(); }

  Value schema_;
};

}  // namespace ebb::modules::crud
