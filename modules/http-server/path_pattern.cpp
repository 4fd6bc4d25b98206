#include "modules/http-server/path_pattern.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ebb/error.hpp"

namespace ebb::modules::http_server {
namespace {

[[noreturn]] void refuse_path(std::string_view path, std::string_view problem) {
  throw Error{"ERR_HTTP_ROUTE_INVALID", fmt::format("The route's path '{}' {}.", path, problem)};
}

/// Takes `{name}`, `:name` or `*` from the start of `rest`, and returns the name.
std::string_view take_parameter(std::string_view& rest, std::string_view path) {
  std::string_view name = "*";
  if (rest.starts_with('{')) {
    const std::size_t close = rest.find_first_of("}/");
    if (close == std::string_view::npos || rest[close] != '}') refuse_path(path, "has a { without its }");
    name = rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
  } else if (rest.starts_with(':')) {
    name = rest.substr(1, rest.find_first_of("/-.(?:*{", 1) - 1);
    rest.remove_prefix(name.size() + 1);
  } else {
    rest.remove_prefix(1);
    if (!rest.empty()) refuse_path(path, "has a * before its end");
  }
  if (name.empty()) refuse_path(path, "has a parameter without a name");
  if (rest.starts_with('(')) {
    refuse_path(path, "has a regular expression, which is not implemented. Use `pattern` in `schema.params`");
  }
  return name;
}

}  // namespace

bool PathPattern::Segment::match(std::string_view segment, std::vector<std::string_view>& captured) const {
  if (!segment.starts_with(texts.front())) return false;
  segment.remove_prefix(texts.front().size());
  if (!segment.ends_with(texts.back())) return false;
  segment.remove_suffix(texts.back().size());
  for (std::size_t index = 1; index + 1 < texts.size(); ++index) {
    const std::size_t end = segment.find(texts[index]);
    if (end == std::string_view::npos) return false;
    captured.push_back(segment.substr(0, end));
    segment.remove_prefix(end + texts[index].size());
  }
  captured.push_back(segment);
  return true;
}

PathPattern PathPattern::parse(std::string_view path) {
  if (!path.starts_with('/') && path != "*") refuse_path(path, "must start with a slash");
  if (path.find('?') != std::string_view::npos) {
    refuse_path(path, "has a ?. Declare a query in `schema.query`, and an optional parameter as two routes");
  }
  PathPattern pattern{.segments = {Segment{}}};
  for (std::string_view rest = path.substr(path == "*" ? 0 : 1); !rest.empty();) {
    std::vector<std::string>& texts = pattern.segments.back().texts;
    if (rest.starts_with('/')) {
      pattern.segments.emplace_back();
      rest.remove_prefix(1);
    } else if (rest.starts_with("::") || rest.find_first_of("{:*") != 0) {
      texts.back() += rest.front();
      rest.remove_prefix(rest.starts_with("::") ? 2 : 1);
    } else {
      const std::string_view name = take_parameter(rest, path);
      pattern.takes_rest = name == "*";
      if (texts.size() > 1 && (texts.back().empty() || pattern.takes_rest)) {
        refuse_path(path, "has two parameters that nothing tells apart");
      }
      if (std::ranges::count(pattern.names, name) > 0) refuse_path(path, "uses a parameter's name twice");
      pattern.names.emplace_back(name);
      texts.emplace_back();
    }
  }
  return pattern;
}

std::string PathPattern::spell(std::string_view open, std::string_view close) const {
  std::string path;
  auto name = names.begin();
  for (const Segment& segment : segments) {
    path += '/' + segment.texts.front();
    for (std::size_t index = 1; index < segment.texts.size(); ++index) {
      path += fmt::format("{}{}{}{}", open, *name++, close, segment.texts[index]);
    }
  }
  return path;
}

}  // namespace ebb::modules::http_server
