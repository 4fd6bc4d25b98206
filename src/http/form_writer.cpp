#include <algorithm>

#include <fmt/format.h>

#include "ebb/error.hpp"
#include "http/form.hpp"
#include "http/url.hpp"
#include "value/text.hpp"

namespace ebb::http {
namespace {

[[noreturn]] void refuse_field(std::string_view name, std::string_view problem) {
  throw Error{"ERR_HTTP_BODY_INVALID", fmt::format("The form's field {} {}.", to_json(name), problem)};
}

void write_field(std::string& form, const std::string& name, const Value& value) {
  if (value.is_map()) {
    for (const auto& [key, member] : value.as_map()) {
      const std::string inner = to_text(key);
      if (inner.empty() || inner.find_first_of("[]") != std::string::npos)
        refuse_field(name,
                     "has a member whose name is empty or holds a bracket, which a form cannot express");
      write_field(form, fmt::format("{}[{}]", name, inner), member);
    }
  } else if (value.is_list()) {
    std::size_t index = 0;
    for (const Value& item : value.as_list()) write_field(form, fmt::format("{}[{}]", name, index++), item);
  } else if (value.is_object()) {
    refuse_field(name, fmt::format("is a {}, which a form cannot hold", value.type_name()));
  } else {
    if (!form.empty()) form += '&';
    form += format_query({{name, value.is_null() ? Value{""} : value}});
  }
}

bool repeats_its_name(std::string_view name, const Value& value) {
  const auto is_nested = [](const Value& item) { return item.is_map() || item.is_list(); };
  return value.is_list() && (name.ends_with("[]") || std::ranges::none_of(value.as_list(), is_nested));
}

}  // namespace

std::string format_form(const Map& fields) {
  std::string form;
  for (const auto& [key, value] : fields) {
    const std::string name = to_text(key);
    for (const Value& item : repeats_its_name(name, value) ? value.as_list() : List{value})
      write_field(form, name, item);
  }
  return form;
}

}  // namespace ebb::http
