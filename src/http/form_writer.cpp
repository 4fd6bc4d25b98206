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

}  // namespace

std::string format_form(const Map& fields) {
  std::string form;
  for (const auto& [name, value] : fields) write_field(form, to_text(name), value);
  return form;
}

}  // namespace ebb::http
