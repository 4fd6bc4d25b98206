#include "tests/histories/written_history.hpp"

#include <algorithm>

#include "ebb/cancellation.hpp"
#include "modules/durable-local/journal/records.hpp"

namespace ebb::modules::durable_local {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

Map written_outcome(std::string_view words) {
  if (words.empty()) return {{"value", true}};
  if (words == " fails") return {{"error", store_error({"FAILED", "it failed"})}};
  if (words == " refused") return {{"error", store_error({"REFUSED", "it was refused"})}};
  if (words != " interrupted") return parse_json(words).into_map();
  const Error interruption{std::string{kCancelledCode}, "stop", {.data = Map{{"interrupted", "sibling"}}}};
  return {{"error", store_error(interruption)}};
}

}  // namespace

WrittenHistory::WrittenHistory(const std::vector<std::string>& lines) {
  std::int64_t at = 0;
  for (std::string_view line : lines) {
    const bool is_marked = take_prefix(line, "- ");
    std::string path = take_prefix(line, "/") ? "" : "steps/";
    const std::string_view written_path = line.substr(0, line.find(' '));
    path += written_path;
    line.remove_prefix(written_path.size());
    const bool is_call = take_prefix(line, " call");
    Map entry = written_outcome(line);
    if (is_call) entry.set("target", "Run.Value 'ok'");
    history[path] = {encode_for_journal(entry, path), ++at};
    if (is_marked) marked.push_back(path);
  }
  std::ranges::sort(marked);
}

History WrittenHistory::in_format_1() const {
  History timeless = history;
  for (auto& [path, recorded] : timeless) recorded.at = 0;
  return timeless;
}

}  // namespace ebb::modules::durable_local
