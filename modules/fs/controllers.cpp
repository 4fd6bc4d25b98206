#include "modules/fs/controllers.hpp"

#include <algorithm>

#include "ebb/text.hpp"

namespace ebb::modules::fs {

std::string content_of(const Value& write, const Location& file) {
  const Value& content = write["content"];
  if (content.is_bytes()) return std::string{content.as_bytes()};
  std::string text{content.as_string()};
  if (write["encoding"] != "base64") return text;

  // Tools wrap base64 into lines, and URLs have an alphabet of their own.
  std::erase_if(text, [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); });
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  std::optional<std::string> bytes = decode_base64(text);
  if (!bytes) throw file.error("ERR_INVALID_INPUT", "write", "the content is not base64");
  return std::move(*bytes);
}

void install(Registry& registry) {
  install_file_kinds(registry);
  install_tree_kinds(registry);
  install_undo_kinds(registry);
}

}  // namespace ebb::modules::fs
