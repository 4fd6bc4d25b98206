#include "manifest/stored_nodes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "manifest/workspace.hpp"
#include "value/text.hpp"

namespace ebb::manifest {
namespace {

constexpr std::string_view kStoredExpression = "!cel";
constexpr std::string_view kStoredReference = "!ref";
constexpr std::string_view kStoredInterpolation = "!text";
constexpr std::string_view kStoredSql = "!sql";

bool is_stored_tag(std::string_view key) { return key.starts_with('!') && !key.starts_with("!!"); }

class NodeRestorer {
 public:
  NodeRestorer(Storage& storage, SourceFile& file) : storage_{storage}, file_{file} {}

  Node& restore(const Value& stored, const std::string& path) {
    Node& node = storage_.nodes.emplace_back();
    node.position = node.key_position = add_line(path);
    if (stored.is_list()) {
      restore_items(node, stored.as_list(), path);
    } else if (!stored.is_map()) {
      node.value = stored;
    } else if (const Map& map = stored.as_map();
               map.size() == 1 && is_stored_tag(map.begin()->key.as_string())) {
      restore_tagged(node, map.begin()->key.as_string(), map.begin()->value);
    } else {
      restore_members(node, map, path);
    }
    return node;
  }

 private:
  Position add_line(std::string path) {
    std::ranges::replace(path, '\n', ' ');
    const Position position{&file_, static_cast<std::uint32_t>(file_.text.size()),
                            static_cast<std::uint32_t>(path.size()), ++lines_};
    file_.text += path + '\n';
    return position;
  }

  // An item goes by its name if it has one, as whoever reads the path may no longer have the file.
  void restore_items(Node& list, const List& items, const std::string& path) {
    list.type = Node::Type::List;
    for (const Value& item : items) {
      const Value& name = item["name"].is_string() ? item["name"] : item["metadata"]["name"];
      adopt(list, restore(item, name.is_string() ? fmt::format("{}.{}", path, name.as_string())
                                                 : fmt::format("{}[{}]", path, list.children.size())));
    }
    seal(list);
  }

  void restore_members(Node& map, const Map& members, const std::string& path) {
    map.type = Node::Type::Map;
    for (const auto& [stored_key, value] : members) {
      const std::string_view key =
          stored_key.as_string().substr(stored_key.as_string().starts_with('!') ? 1 : 0);
      Node& member = restore(value, fmt::format("{}.{}", path, key));
      member.key = key;
      adopt(map, member);
    }
    seal(map);
  }

  static void restore_tagged(Node& node, std::string_view tag, const Value& content) {
    node.is_constant = false;
    if (tag == kStoredReference) {
      node.type = Node::Type::Reference;
      node.tag = Node::Tag::Ref;
      node.value = content.as_string();
    } else if (tag == kStoredExpression) {
      node.type = Node::Type::Expression;
      node.tag = Node::Tag::Cel;
      node.value = content;
      node.expressions.push_back({cel::parse(content.as_string()), node.position});
    } else if ((tag == kStoredSql || tag == kStoredInterpolation) && content.as_list().size() % 2 == 1) {
      node.type = tag == kStoredSql ? Node::Type::Sql : Node::Type::Interpolation;
      node.tag = tag == kStoredSql ? Node::Tag::Sql : Node::Tag::None;
      restore_parts(node, content.as_list());
    } else {
      throw Error{"ERR_CORRUPT_VALUE",
                  fmt::format("{}: '{}' cannot be read", node.position.to_string(), tag)};
    }
  }

  static void restore_parts(Node& node, const List& parts) {
    std::string written = node.texts.emplace_back(parts[0].as_string());
    for (std::size_t i = 1; i < parts.size(); i += 2) {
      node.expressions.push_back({cel::parse(parts[i].as_string()), node.position});
      node.texts.emplace_back(parts[i + 1].as_string());
      written += fmt::format("${{{{ {} }}}}{}", parts[i].as_string(), node.texts.back());
    }
    node.value = written;
  }

  Storage& storage_;
  SourceFile& file_;
  std::uint32_t lines_ = 0;
};

}  // namespace

Value store_computed(const Node& node) {
  if (node.type == Node::Type::Expression)
    return Map{{kStoredExpression, trim(node.expressions.front().ast.source())}};
  List parts{node.texts.front()};
  for (std::size_t i = 0; i < node.expressions.size(); ++i) {
    parts.push_back(trim(node.expressions[i].ast.source()));
    parts.push_back(node.texts[i + 1]);
  }
  return Map{{node.type == Node::Type::Sql ? kStoredSql : kStoredInterpolation, parts}};
}

Value store_reference(std::string_view name) { return Map{{kStoredReference, name}}; }

std::string store_key(const std::string& key) { return key.starts_with('!') ? "!" + key : key; }

Node& restore_document(Storage& storage, const Value& stored, const Module& module, std::string_view title,
                       const std::string& name) {
  SourceFile& file = storage.files.emplace_back(
      SourceFile{.path = std::string{title}, .text = {}, .module = &module, .lists_paths = true});
  return NodeRestorer{storage, file}.restore(stored, name);
}

}  // namespace ebb::manifest
