// PostgreSQL's part in changing a schema.
#pragma once

#include <memory>

#include "modules/sql/schema/engine.hpp"

namespace ebb::modules::postgres {

std::unique_ptr<const sql::Engine> make_engine(const Config& namespace_field);

}  // namespace ebb::modules::postgres
