#include "manifest/node.hpp"

#include <algorithm>
#include <charconv>

#include "manifest/graph.hpp"

namespace ebb::manifest {
namespace {

std::string unescape_pointer_segment(std::string_view segment) {
  std::string name;
  for (std::size_t i = 0; i < segment.size(); ++i) {
    if (segment[i] == '~' && i + 1 < segment.size()) {
      name += segment[++i] == '1' ? '/' : '~';
    } else {
      name += segment[i];
    }
  }
  return name;
}

const Node* step_into(const Node& node, std::string_view segment) {
  if (!node.is_list()) return node.find(unescape_pointer_segment(segment));
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(segment.data(), segment.data() + segment.size(), index);
  const bool is_index = error == std::errc{} && end == segment.data() + segment.size();
  return is_index && index < node.children.size() ? node.children[index] : nullptr;
}

}  // namespace

const Node* Field::keyword(std::string_view name) const {
  for (const auto* group : {&schemas, &alternatives}) {
    for (const Node* schema : *group) {
      if (const Node* found = schema->find(name)) return found;
    }
  }
  return nullptr;
}

bool Field::is_fragment(std::string_view name) const {
  const auto matches = [&](const Node* schema) {
    return schema->key == name && schema->parent == schema->module().fragments;
  };
  return std::ranges::any_of(schemas, matches) || std::ranges::any_of(alternatives, matches);
}

Position Expression::position_of(std::size_t begin, std::size_t end) const {
  const std::string_view source = ast.source();
  const auto written = std::string_view{position.file->text}.substr(position.offset, position.length);
  if (begin > source.size() || end < begin) return position;
  const auto part = source.substr(begin, end - begin);
  // Folding and escapes only ever shorten the text, so the part is at `begin` or later.
  const auto found = written.find(part, begin);
  if (found == std::string_view::npos) return position;
  const auto lines = std::ranges::count(written.substr(0, found), '\n');
  return {position.file, position.offset + static_cast<std::uint32_t>(found),
          static_cast<std::uint32_t>(part.size()), position.line + static_cast<std::uint32_t>(lines)};
}

const Node* Node::find(std::string_view name) const {
  if (!is_map()) return nullptr;
  for (const Node* child : children) {
    if (child->key == name) return child;
  }
  return nullptr;
}

const Node* Node::at(std::string_view pointer) const {
  if (pointer.starts_with('/')) pointer.remove_prefix(1);
  const Node* node = this;
  while (node && !pointer.empty()) {
    const auto segment = pointer.substr(0, pointer.find('/'));
    pointer.remove_prefix(std::min(pointer.size(), segment.size() + 1));
    node = step_into(*node, segment);
  }
  return node;
}

std::string_view Node::text_of(std::string_view name) const {
  const Node* member = find(name);
  return member ? member->text() : std::string_view{};
}

std::string Node::path() const {
  if (!parent) return {};
  auto path = parent->path();
  if (parent->is_list()) return path + "[" + std::to_string(index) + "]";
  return path.empty() ? key : path + "." + key;
}

std::optional<std::vector<std::string>> Node::self_path() const {
  if (type != Type::Expression) return std::nullopt;
  std::vector<std::string> names;
  const cel::Node* part = &expressions.front().ast.root();
  for (; part->kind == cel::Node::Kind::Select && !part->optional; part = &part->child(0)) {
    names.insert(names.begin(), part->name);
  }
  if (names.empty() || part->kind != cel::Node::Kind::Identifier || part->name != "self") return std::nullopt;
  return names;
}

const Field& Node::no_field() {
  static const Field kEmpty;
  return kEmpty;
}

}  // namespace ebb::manifest
