// Values as the parameters of a PostgreSQL statement.
#pragma once

#include <string>
#include <vector>

#include "ebb/value.hpp"

namespace ebb::db {

/// The three parallel arrays that libpq takes. They point into this object and into the values.
class PgParameters {
 public:
  /// Throws ERR_SQL_BINDING.
  explicit PgParameters(const List& values);

  int count() const { return static_cast<int>(data_.size()); }
  const char* const* data() const { return data_.data(); }
  const int* lengths() const { return lengths_.data(); }
  const int* formats() const { return formats_.data(); }

 private:
  void add(const char* data, std::size_t length, bool binary);

  std::vector<std::string> encoded_;
  std::vector<const char*> data_;
  std::vector<int> lengths_;
  std::vector<int> formats_;
};

}  // namespace ebb::db
