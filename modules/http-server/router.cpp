#include "modules/http-server/router.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "http/url.hpp"
#include "modules/http-server/visit.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_server {
namespace {

// Stands for an escaped slash in a decoded path, where it must not end a segment. No UTF-8 has this byte.
constexpr char kEscapedSlash = '\xff';

[[noreturn]] void refuse_escapes(std::string_view path) {
  const Map body{{"error", "Bad Request"},
                 {"code", "FST_ERR_BAD_URL"},
                 {"message", fmt::format("'{}' is not a valid url component", path)},
                 {"statusCode", 400}};
  http::Response response{.status = 400, .body = to_json(body)};
  response.headers.add("content-type", "application/json");
  throw InvalidRequest{std::move(response)};
}

std::string decode_path(std::string_view path) {
  std::string decoded;
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view raw = rest.substr(0, rest.find('/', 1));
    std::optional<std::string> segment = http::percent_decode(raw);
    if (!segment || !is_utf8(*segment)) refuse_escapes(path);
    std::replace(segment->begin() + 1, segment->end(), '/', kEscapedSlash);
    decoded += *segment;
    rest.remove_prefix(raw.size());
  }
  return decoded;
}

std::size_t text_size(const PathPattern::Segment& segment) {
  std::size_t size = 0;
  for (const std::string& text : segment.texts) size += text.size();
  return size;
}

}  // namespace

class Router::Search {
 public:
  /// `rest` is empty, or starts with a slash.
  const Leaf* descend(const Node& node, std::string_view rest) {
    if (rest.empty()) return node.leaf ? &*node.leaf : nullptr;
    const std::string_view segment = rest.substr(1, rest.find('/', 1) - 1);
    const std::string_view after = rest.substr(1 + segment.size());
    if (const auto found = node.texts.find(segment); found != node.texts.end()) {
      if (const Leaf* leaf = descend(*found->second, after)) return leaf;
    }
    const Leaf* leaf = try_branches(node.parameters, segment, after);
    return leaf ? leaf : try_branches(node.rests, rest.substr(1), {});
  }

  Map parameters(const Leaf& leaf) const {
    Map parameters;
    for (std::size_t index = 0; index < captured_.size(); ++index) {
      std::string value{captured_[index]};
      std::ranges::replace(value, kEscapedSlash, '/');
      parameters.set(leaf.names[index], value);
    }
    return parameters;
  }

 private:
  const Leaf* try_branches(const std::vector<Branch>& branches, std::string_view text,
                           std::string_view after) {
    const std::size_t before = captured_.size();
    for (const Branch& branch : branches) {
      const Leaf* leaf = branch.segment.match(text, captured_) ? descend(*branch.node, after) : nullptr;
      if (leaf) return leaf;
      captured_.resize(before);
    }
    return nullptr;
  }

  std::vector<std::string_view> captured_;
};

Router::Node& Router::branch_for(std::vector<Branch>& branches, const PathPattern::Segment& segment) {
  auto place = std::ranges::find(branches, segment, &Branch::segment);
  if (place == branches.end()) {
    place = std::ranges::find_if(
        branches, [&](const Branch& other) { return text_size(other.segment) < text_size(segment); });
    place = branches.insert(place, {segment, std::make_unique<Node>()});
  }
  return *place->node;
}

bool Router::add(std::string_view method, const PathPattern& pattern, std::size_t endpoint) {
  Node* node = &methods_[std::string{method}];
  for (const PathPattern::Segment& segment : pattern.segments) {
    if (segment.texts.size() > 1) {
      const bool is_rest = pattern.takes_rest && &segment == &pattern.segments.back();
      node = &branch_for(is_rest ? node->rests : node->parameters, segment);
    } else {
      std::unique_ptr<Node>& child = node->texts[segment.texts.front()];
      if (!child) child = std::make_unique<Node>();
      node = child.get();
    }
  }
  if (node->leaf) return false;
  node->leaf = {endpoint, pattern.names};
  return true;
}

std::optional<Router::Match> Router::find(std::string_view method, std::string_view path) const {
  if (!path.starts_with('/')) return std::nullopt;
  std::string decoded;
  if (path.find('%') != std::string_view::npos || !is_utf8(path)) {
    decoded = decode_path(path);
    path = decoded;
  }
  const auto root = methods_.find(method);
  Search search;
  const Leaf* leaf = root == methods_.end() ? nullptr : search.descend(root->second, path);
  if (!leaf) return std::nullopt;
  return Match{leaf->endpoint, search.parameters(*leaf)};
}

}  // namespace ebb::modules::http_server
