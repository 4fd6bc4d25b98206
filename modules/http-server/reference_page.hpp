// An OpenAPI document as one web page, which loads nothing else.
#pragma once

#include <string>
#include <string_view>

#include "ebb/value.hpp"

namespace ebb::modules::http_server {

/// An empty `title` stands for the API's. `theme` is one of those that Reference lists.
std::string reference_page(const Value& document, std::string_view title, std::string_view theme);

}  // namespace ebb::modules::http_server
