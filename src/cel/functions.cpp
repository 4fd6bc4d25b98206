#include "cel/functions.hpp"

#include <algorithm>

namespace ebb::cel {
namespace {

void add_parameter(Overload& overload, std::string_view type) {
  if (type.ends_with('?')) {
    type.remove_suffix(1);
  } else {
    ++overload.fewest_arguments;
  }
  overload.parameters.at(overload.most_arguments++) = parse_type_set(type);
}

Overload read_signature(const Function& function) {
  const std::string_view signature = function.signature;
  const std::size_t open = signature.find('(');
  const std::size_t close = signature.find("): ");
  Overload overload{.function = function, .name = signature.substr(0, open)};
  overload.result = parse_type_set(signature.substr(close + 3));

  // Before a dot stands the receiver's type, or a namespace, which is part of the name.
  if (const std::size_t dot = overload.name.find('.'); dot != std::string_view::npos) {
    const std::string_view qualifier = overload.name.substr(0, dot);
    overload.is_method = qualifier != "optional" && qualifier != "strings";
    if (overload.is_method) {
      add_parameter(overload, qualifier);
      overload.name.remove_prefix(dot + 1);
    }
  }
  for (std::size_t start = open + 1; start < close;) {
    const std::size_t end = std::min(signature.find(", ", start), close);
    add_parameter(overload, signature.substr(start, end - start));
    start = end + 2;
  }
  return overload;
}

std::vector<Overload> read_catalogue() {
  std::vector<Overload> overloads;
  for (const auto part :
       {collection_functions, conversion_functions, encoding_functions, format_functions, math_functions,
        regex_functions, string_functions, time_functions, uuid_functions}) {
    for (const Function& function : part()) overloads.push_back(read_signature(function));
  }
  std::ranges::sort(overloads, {}, [](const Overload& o) { return std::pair{o.name, o.function.signature}; });
  return overloads;
}

}  // namespace

std::span<const Overload> all_overloads() {
  static const std::vector<Overload> overloads = read_catalogue();
  return overloads;
}

std::span<const Overload> overloads_named(std::string_view name) {
  const auto found = std::ranges::equal_range(all_overloads(), name, {}, &Overload::name);
  return {found.begin(), found.end()};
}

bool is_deterministic(std::string_view name) {
  return std::ranges::all_of(overloads_named(name),
                             [](const Overload& o) { return o.function.deterministic; });
}

}  // namespace ebb::cel
