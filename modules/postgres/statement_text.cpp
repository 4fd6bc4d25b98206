#include "modules/postgres/statement_text.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <string>
#include <vector>

#include "value/text.hpp"

namespace ebb::modules::postgres {
namespace {

bool is_word_character(unsigned char character) {
  return std::isalnum(character) != 0 || character == '_' || character >= 0x80;
}

/// The length of what `text` starts with, if that ends with `close`.
std::size_t length_through(std::string_view text, std::string_view close, std::size_t from) {
  const std::size_t end = text.find(close, from);
  return end == std::string_view::npos ? text.size() : end + close.size();
}

/// Its words and semicolons, without comments and quoted text. Escapes and dollar quotes are not understood,
/// so a text that may have them is taken whole.
std::vector<std::string_view> tokens_of(std::string_view sql) {
  const bool is_plain = sql.find('\\') == std::string_view::npos && sql.find("$$") == std::string_view::npos;
  std::vector<std::string_view> tokens;
  while (!sql.empty()) {
    std::size_t length = 1;
    if (sql.starts_with("--") && (is_plain || tokens.empty())) {
      length = std::min(sql.find_first_of("\r\n"), sql.size());
    } else if (sql.starts_with("/*") && (is_plain || tokens.empty())) {
      length = length_through(sql, "*/", 2);
    } else if (is_plain && (sql[0] == '\'' || sql[0] == '"')) {
      length = length_through(sql, sql.substr(0, 1), 1);
    } else if (sql[0] == ';' || is_word_character(sql[0])) {
      if (sql[0] != ';') length = std::ranges::find_if_not(sql, is_word_character) - sql.begin();
      tokens.push_back(sql.substr(0, length));
    }
    sql.remove_prefix(length);
  }
  return tokens;
}

}  // namespace

bool looks_like_read(std::string_view sql) {
  const std::string lower = to_lower_ascii(sql);
  std::vector<std::string_view> tokens = tokens_of(lower);
  while (!tokens.empty() && tokens.back() == ";") tokens.pop_back();
  if (tokens.empty()) return false;
  const std::initializer_list<std::string_view> queries{"select", "with", "values",
                                                        "table",  "show", "explain"};
  // The functions among these change something without giving their transaction an id.
  const std::initializer_list<std::string_view> writes{
      ";", "insert", "update", "delete", "merge", "pg_notify", "nextval", "setval", "dblink_exec"};
  return std::ranges::find(queries, tokens.front()) != queries.end() &&
         std::ranges::find_first_of(tokens, writes) == tokens.end();
}

}  // namespace ebb::modules::postgres
