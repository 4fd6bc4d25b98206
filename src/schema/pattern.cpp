#include "schema/pattern.hpp"

#include <algorithm>
#include <memory>

#include <boost/regex.hpp>
#include <re2/re2.h>

#include "cel/utf8.hpp"
#include "ebb/error.hpp"

namespace ebb::schema {
namespace {

struct Translation {
  /// `\u00e9` and `\u{e9}` are spelled as in Perl.
  std::string source;
  bool backtracks = false;
};

bool starts_backtracking_part(std::string_view rest) {
  if (rest.size() > 1 && rest[0] == '\\') return rest[1] == 'k' || (rest[1] >= '1' && rest[1] <= '9');
  return rest.starts_with("(?=") || rest.starts_with("(?!") || rest.starts_with("(?<=") ||
         rest.starts_with("(?<!");
}

Translation translate_pattern(std::string_view rest) {
  Translation translated;
  while (!rest.empty()) {
    std::size_t taken = rest.front() == '\\' ? 2 : 1;
    translated.backtracks = translated.backtracks || starts_backtracking_part(rest);
    if (rest.starts_with("\\u{")) {
      translated.source += "\\x";
    } else if (rest.starts_with("\\u")) {
      translated.source.append("\\x{").append(rest.substr(2, 4)).append("}");
      taken = 6;
    } else {
      translated.source += rest.substr(0, taken);
    }
    rest.remove_prefix(std::min(taken, rest.size()));
  }
  return translated;
}

std::wstring code_points_of(std::string_view text) {
  std::wstring points;
  while (!text.empty()) points += static_cast<wchar_t>(cel::take_code_point(text));
  return points;
}

std::function<bool(std::string_view)> backtracking_search(const std::string& source) {
  const boost::wregex compiled{code_points_of(source),
                               boost::regex::ECMAScript | boost::regex::no_mod_m | boost::regex::no_mod_s};
  return [compiled](std::string_view text) {
    try {
      return boost::regex_search(code_points_of(text), compiled);
    } catch (const std::runtime_error&) {
      throw Error{"ERR_PATTERN_TOO_COSTLY",
                  "a pattern with a look-around or a back-reference took too many steps; simplify it"};
    }
  };
}

}  // namespace

Pattern::Pattern(std::string_view source) : source_{source} {
  auto [translated, backtracks] = translate_pattern(source);
  if (backtracks) {
    try {
      search_ = backtracking_search(translated);
    } catch (const boost::regex_error& fault) {
      error_ = fault.what();
    }
    return;
  }
  static const RE2 named_group{R"(((?:^|[^\\])(?:\\\\)*\(\?)<)"};
  RE2::GlobalReplace(&translated, named_group, R"(\1P<)");
  const auto compiled = std::make_shared<const RE2>(translated, RE2::Quiet);
  error_ = compiled->error();
  search_ = [compiled](std::string_view text) { return RE2::PartialMatch(text, *compiled); };
}

}  // namespace ebb::schema
