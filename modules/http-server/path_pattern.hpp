// The path of a route: `/users/{id}`, `/files/:name.json`, `/assets/*`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ebb::modules::http_server {

struct PathPattern {
  /// What lies between two slashes: `texts[0]`, a parameter, `texts[1]` and so on, ending with a text.
  struct Segment {
    /// Adds the parameters' values to `captured` if it matches. Otherwise it may have added some.
    bool match(std::string_view segment, std::vector<std::string_view>& captured) const;
    bool operator==(const Segment&) const = default;

    std::vector<std::string> texts{""};
  };

  /// Throws ERR_HTTP_ROUTE_INVALID.
  static PathPattern parse(std::string_view path);

  /// With each parameter between `open` and `close`.
  std::string spell(std::string_view open, std::string_view close) const;

  std::vector<Segment> segments;
  /// The names of all the segments' parameters, in order.
  std::vector<std::string> names;
  /// The last segment ends in the parameter `*`, which also takes the segments after it.
  bool takes_rest = false;
};

}  // namespace ebb::modules::http_server
