// Finds the endpoint for a method and a path, in a time that does not grow with the number of routes.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/value.hpp"
#include "modules/http-server/path_pattern.hpp"

namespace ebb::modules::http_server {

/// At each segment, text wins over a parameter, and a parameter over `*`.
class Router {
 public:
  struct Match {
    std::size_t endpoint;
    Map parameters;
  };

  /// False if an earlier route matches exactly the same requests.
  [[nodiscard]] bool add(std::string_view method, const PathPattern& pattern, std::size_t endpoint);
  /// Throws InvalidRequest for a path whose escapes are malformed or not UTF-8.
  std::optional<Match> find(std::string_view method, std::string_view path) const;

 private:
  struct Leaf {
    std::size_t endpoint;
    std::vector<std::string> names;
  };
  struct Node;
  struct Branch {
    PathPattern::Segment segment;
    std::unique_ptr<Node> node;
  };
  struct Node {
    std::map<std::string, std::unique_ptr<Node>, std::less<>> texts;
    /// Those with the most text first.
    std::vector<Branch> parameters;
    std::vector<Branch> rests;
    std::optional<Leaf> leaf;
  };
  class Search;

  static Node& branch_for(std::vector<Branch>& branches, const PathPattern::Segment& segment);

  std::map<std::string, Node, std::less<>> methods_;
};

}  // namespace ebb::modules::http_server
