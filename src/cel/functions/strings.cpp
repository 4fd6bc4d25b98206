// Searching, cutting and casing text. Positions count code points.
#include <algorithm>
#include <cstring>
#include <locale>

#include "cel/functions.hpp"
#include "cel/utf8.hpp"
#include "value/text.hpp"

namespace ebb::cel {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

/// Takes linear time, which string_view::find does not promise.
std::size_t find_text(std::string_view text, std::string_view wanted, std::size_t from = 0) {
  const void* found = memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  return found ? static_cast<const char*>(found) - text.data() : kNowhere;
}

/// The byte offset in the first argument of the position that argument `index` gives, or kNowhere.
std::size_t offset_argument(const Call& call, std::size_t index) {
  const std::int64_t position = call[index].as_int();
  return position < 0 ? kNowhere : byte_offset(call.text(0), position);
}

Value position_at(std::string_view text, std::size_t offset) {
  return offset == kNowhere ? Value{-1} : Value{count_code_points(text.substr(0, offset))};
}

Value fail_out_of_range(Call& call) { return call.fail("index out of range"); }

Value char_at(Call& call) {
  const std::size_t offset = offset_argument(call, 1);
  if (offset == kNowhere) return fail_out_of_range(call);
  const std::string_view rest = call.text(0).substr(offset);
  return rest.substr(0, byte_offset(rest, 1));
}

Value index_of(Call& call) {
  const std::size_t from = call.size() > 2 ? offset_argument(call, 2) : 0;
  if (from == kNowhere) return fail_out_of_range(call);
  return position_at(call.text(0), find_text(call.text(0), call.text(1), from));
}

Value last_index_of(Call& call) {
  const std::size_t from = call.size() > 2 ? offset_argument(call, 2) : call.text(0).size();
  if (from == kNowhere) return fail_out_of_range(call);
  const std::string_view searched = call.text(0).substr(0, from + call.text(1).size());
  const std::string wanted{call.text(1).rbegin(), call.text(1).rend()};
  const std::size_t from_end = find_text(std::string{searched.rbegin(), searched.rend()}, wanted);
  return position_at(searched, from_end == kNowhere ? kNowhere : searched.size() - from_end - wanted.size());
}

Value substring_of(Call& call) {
  const std::size_t start = offset_argument(call, 1);
  const std::size_t end = call.size() > 2 ? offset_argument(call, 2) : call.text(0).size();
  if (end == kNowhere || start > end) return fail_out_of_range(call);
  return call.text(0).substr(start, end - start);
}

/// Argument `index` as a count, where none or a negative one means no limit.
std::size_t limit_argument(const Call& call, std::size_t index) {
  return call.size() > index && call[index].as_int() >= 0 ? call[index].as_int() : kNowhere;
}

/// Cuts `text` at most `cuts` times. An empty separator cuts between code points.
template <class Consumer>
void for_each_piece(std::string_view text, std::string_view separator, std::size_t cuts, Consumer consume) {
  for (; cuts > 0; --cuts) {
    const std::size_t end = separator.empty() ? byte_offset(text, 1) : find_text(text, separator);
    if (end >= text.size()) break;
    consume(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  consume(text);
}

Value split_text(Call& call) {
  const std::size_t most_pieces = limit_argument(call, 2);
  List pieces;
  if (most_pieces == 0 || (call.text(0).empty() && call.text(1).empty())) return pieces;
  call.budget.build(call.text(0).size());
  for_each_piece(call.text(0), call.text(1), most_pieces - 1, [&](std::string_view piece) {
    call.budget.build_elements(1);
    pieces.push_back(piece);
  });
  return pieces;
}

Value replace_between_pieces(Call& call) {
  std::string replaced;
  std::string_view before_next;
  for_each_piece(call.text(0), call.text(1), limit_argument(call, 3), [&](std::string_view piece) {
    call.budget.spend(1);
    call.budget.build(before_next.size());
    replaced.append(before_next).append(piece);
    before_next = call.text(2);
  });
  return replaced;
}

/// The method is the string extension's, for which an empty text is also found at both ends.
Value replace_text(Call& call) {
  if (!call.text(1).empty()) return replace_between_pieces(call);
  std::string replaced;
  std::string_view rest = call.text(0);
  for (std::size_t left = limit_argument(call, 3); left > 0; --left) {
    call.budget.spend(1);
    call.budget.build(call.text(2).size());
    replaced.append(call.text(2));
    if (rest.empty()) break;
    const std::size_t letter = byte_offset(rest, 1);
    replaced.append(rest.substr(0, letter));
    rest.remove_prefix(letter);
  }
  return replaced.append(rest);
}

bool is_white_space(char32_t c) {
  return (c >= 0x09 && c <= 0x0D) || c == ' ' || c == 0x85 || c == 0xA0 || c == 0x1680 ||
         (c >= 0x2000 && c <= 0x200A) || c == 0x2028 || c == 0x2029 || c == 0x202F || c == 0x205F ||
         c == 0x3000;
}

Value trim_white_space(Call& call) {
  const std::string_view text = call.text(0);
  std::size_t start = text.size();
  std::size_t end = text.size();
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t offset = text.size() - rest.size();
    if (is_white_space(take_code_point(rest))) continue;
    start = std::min(start, offset);
    end = text.size() - rest.size();
  }
  return text.substr(start, end - start);
}

Value trim_prefix(Call& call) {
  return call.text(0).substr(call.text(0).starts_with(call.text(1)) ? call.text(1).size() : 0);
}

Value trim_suffix(Call& call) {
  std::string_view text = call.text(0);
  if (text.ends_with(call.text(1))) text.remove_suffix(call.text(1).size());
  return text;
}

Value upper_ascii(Call& call) {
  std::string text{call.text(0)};
  for (char& c : text) c = std::toupper(c, std::locale::classic());
  return text;
}

template <bool Upper>
Value change_case(Call& call) {
  static const std::locale unicode{std::locale::classic(), "C.UTF-8", std::locale::ctype};
  const auto& letters = std::use_facet<std::ctype<wchar_t>>(unicode);
  std::string changed;
  for (std::string_view rest = call.text(0); !rest.empty();) {
    const auto letter = static_cast<wchar_t>(take_code_point(rest));
    if (Upper && letter == L'ß') {
      changed += "SS";
    } else {
      append_code_point(changed, Upper ? letters.toupper(letter) : letters.tolower(letter));
    }
  }
  return changed;
}

Value reversed_text(Call& call) {
  std::u32string code_points;
  for (std::string_view rest = call.text(0); !rest.empty();) code_points += take_code_point(rest);
  std::ranges::reverse(code_points);
  std::string reversed;
  for (const char32_t code_point : code_points) append_code_point(reversed, code_point);
  return reversed;
}

Value quoted_literal(Call& call) {
  constexpr std::string_view kSpecial = "\a\b\f\n\r\t\v\\\"";
  constexpr std::string_view kEscapes = "abfnrtv\\\"";
  std::string quoted = "\"";
  for (const char c : call.text(0)) {
    const std::size_t special = kSpecial.find(c);
    if (special != kNowhere) quoted += '\\';
    quoted += special == kNowhere ? c : kEscapes[special];
  }
  return quoted + '"';
}

}  // namespace

std::vector<Function> string_functions() {
  return {
      {"string.startsWith(string): bool",
       [](Call& call) { return Value{call.text(0).starts_with(call.text(1))}; }},
      {"string.endsWith(string): bool",
       [](Call& call) { return Value{call.text(0).ends_with(call.text(1))}; }},
      {"string.contains(string): bool",
       [](Call& call) { return Value{find_text(call.text(0), call.text(1)) != kNowhere}; }},
      {"string.charAt(int): string", char_at},
      {"string.indexOf(string, int?): int", index_of},
      {"string.lastIndexOf(string, int?): int", last_index_of},
      {"string.substring(int, int?): string", substring_of},
      {"string.split(string, int?): list", split_text},
      {"split(string, string): list", split_text},
      {"string.replace(string, string, int?): string", replace_text},
      {"replace(string, string, string): string", replace_between_pieces},
      {"string.trim(): string", trim_white_space},
      {"trim(string): string", trim_white_space},
      {"trimPrefix(string, string): string", trim_prefix},
      {"trimSuffix(string, string): string", trim_suffix},
      {"string.lowerAscii(): string", [](Call& call) { return Value{to_lower_ascii(call.text(0))}; }},
      {"string.upperAscii(): string", upper_ascii},
      {"lower(string): string", change_case<false>},
      {"upper(string): string", change_case<true>},
      {"string.reverse(): string", reversed_text},
      {"strings.quote(string): string", quoted_literal},
  };
}

}  // namespace ebb::cel
