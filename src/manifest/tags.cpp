#include "manifest/tags.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cel/interpolation.hpp"
#include "manifest/files.hpp"
#include "value/text.hpp"

namespace ebb::manifest {
namespace {

/// Where the bytes of `node`'s text from `offset` are written; all of the node if they are escaped there.
Position locate_in_scalar(const Node& node, std::string_view part, std::size_t offset) {
  const Position& whole = node.position;
  const auto written = std::string_view{whole.file->text}.substr(whole.offset, whole.length);
  const auto found = written.find(part, offset);
  if (found == std::string_view::npos) return whole;
  const auto lines = std::ranges::count(written.substr(0, found), '\n');
  return {whole.file, whole.offset + static_cast<std::uint32_t>(found),
          static_cast<std::uint32_t>(part.size()), whole.line + static_cast<std::uint32_t>(lines)};
}

bool add_expression(Workspace& workspace, Node& node, std::string_view source, std::size_t offset) {
  try {
    node.expressions.push_back({cel::parse(source), locate_in_scalar(node, source, offset)});
    return true;
  } catch (const cel::SyntaxError& error) {
    const auto at = std::min(error.offset(), source.empty() ? 0 : source.size() - 1);
    auto& diagnostic = workspace.diagnostics.error(
        "CEL_SYNTAX_ERROR", locate_in_scalar(node, source.substr(at, 1), offset + at),
        fmt::format("CEL syntax error at {}: {}", node.path(), error.message()));
    const auto written =
        std::string_view{node.position.file->text}.substr(node.position.offset, node.position.length);
    if (source.find('\n') != source.npos && written.find("\\n") != written.npos) {
      diagnostic.with_help(
          R"(in double quotes YAML turns \n into a line break; write \\n for CEL to see it)");
    }
    return false;
  }
}

void become(Node& node, Node::Type type) {
  node.type = type;
  node.is_constant = false;
}

void interpret_expression(Workspace& workspace, Node& node, std::string_view source, std::size_t offset) {
  become(node, Node::Type::Expression);
  if (!add_expression(workspace, node, source, offset)) discard(node);
}

void interpret_parts(Workspace& workspace, Node& node, const std::vector<cel::TextPart>& parts) {
  become(node, node.tag == Node::Tag::Sql ? Node::Type::Sql : Node::Type::Interpolation);
  bool parsed = true;
  node.texts.emplace_back();
  for (const auto& part : parts) {
    if (part.is_expression) {
      parsed = add_expression(workspace, node, part.text, part.offset) && parsed;
      node.texts.emplace_back();
    } else {
      node.texts.back() += part.text;
    }
  }
  if (!parsed) discard(node);
}

void interpret_text(Workspace& workspace, Node& node) {
  if (node.text().find("${{") == std::string_view::npos) return;
  const auto parts = cel::split_interpolations(node.text());
  if (const auto* sole = cel::sole_expression(parts)) {
    interpret_expression(workspace, node, sole->text, sole->offset);
  } else if (std::ranges::any_of(parts, &cel::TextPart::is_expression)) {
    interpret_parts(workspace, node, parts);
  }
}

/// Throws an Error with the diagnostic's code.
Value read_embedded(const Node& node) {
  const std::string written{trim(node.text())};
  const auto relative = std::filesystem::path{written}.lexically_normal();
  const bool is_url = written.find("://") != std::string::npos;
  if (written.empty() || relative == "." || is_url || written.find_first_of("*?{") != std::string::npos) {
    throw Error{
        "INCLUDE_PATH_INVALID",
        fmt::format("'{}' is not the path of one file; a URL, a glob or an expression cannot be embedded",
                    written)};
  }
  if (relative.is_absolute() || *relative.begin() == "..") {
    throw Error{"INCLUDE_PATH_ESCAPES_MODULE",
                fmt::format("'{}' is outside the module's folder, which the path is relative to", written)};
  }
  if (node.module().is_builtin()) throw Error{"INCLUDE_PATH_INVALID", "a registered library has no files"};
  std::string content;
  try {
    content = read_file(node.module().directory / relative);
  } catch (const Error& error) {
    throw Error{"INCLUDE_FILE_UNREADABLE", error.message()};
  }
  if (node.tag == Node::Tag::IncludeBytes) return Value::bytes(content);
  if (!is_utf8(content)) {
    throw Error{"INCLUDE_FILE_UNREADABLE",
                fmt::format("'{}' is not UTF-8 text; embed it with !include-bytes", written)};
  }
  return content;
}

void interpret_embed(Workspace& workspace, Node& node) {
  const std::pair key{node.tag, (node.module().directory / node.text()).lexically_normal().string()};
  try {
    auto known = workspace.embedded.find(key);
    if (known == workspace.embedded.end()) known = workspace.embedded.emplace(key, read_embedded(node)).first;
    node.value = known->second;
  } catch (const Error& error) {
    workspace.diagnostics.error(error.code(), node.position, error.message());
    discard(node);
  }
}

}  // namespace

void interpret(Workspace& workspace, Node& node, bool interpolate) {
  if (node.is_map() || node.is_list()) {
    for (const Node* child : node.children) interpret(workspace, edit(*child), interpolate);
    seal(node);
    return;
  }
  switch (node.tag) {
    case Node::Tag::None:
      if (interpolate) interpret_text(workspace, node);
      break;
    case Node::Tag::Cel:
      interpret_expression(workspace, node, node.text(), 0);
      break;
    case Node::Tag::Sql:
      interpret_parts(workspace, node, cel::split_interpolations(node.text()));
      break;
    case Node::Tag::Ref:
      become(node, Node::Type::Reference);
      break;
    case Node::Tag::IncludeText:
    case Node::Tag::IncludeBytes:
      interpret_embed(workspace, node);
      break;
    case Node::Tag::Literal:
      break;
  }
}

void interpret_under(Workspace& workspace, Node& map, std::initializer_list<std::string_view> keys) {
  for (const Node* member : map.children) {
    interpret(workspace, edit(*member), std::ranges::find(keys, member->key) != keys.end());
  }
  seal(map);
}

void interpret_resource(Workspace& workspace, Node& document) {
  for (const Node* member : document.children) interpret(workspace, edit(*member), member->key != "metadata");
}

void discard(Node& node) {
  become(node, Node::Type::Reference);
  node.tag = Node::Tag::None;
  node.children.clear();
  node.expressions.clear();
  node.texts.clear();
}

}  // namespace ebb::manifest
