// Regular expressions, in RE2's syntax. A constant pattern is compiled once.
#include <chrono>
#include <ctime>
#include <memory>

#include <re2/re2.h>

#include "cel/functions.hpp"
#include "cel/utf8.hpp"

namespace ebb::cel {
namespace {

using Regex = std::shared_ptr<const RE2>;

/// Null for an unknown flag. The result may not be ok().
Regex compile_regex(std::string_view pattern, std::string_view flags) {
  std::string source;
  for (const char flag : flags) {
    if (flag == 'g') continue;  // Every function that can use all matches does.
    if (flag != 'i' && flag != 'm' && flag != 's') return nullptr;
    source += {'(', '?', flag, ')'};
  }
  return std::make_shared<const RE2>(source.append(pattern), RE2::Quiet);
}

/// The pattern is the second argument; the flags, if there are any, are argument `FlagsAt`.
template <std::size_t FlagsAt>
std::any prepare_regex(std::span<const Value* const> arguments) {
  static const Value no_flags{""};
  const Value* pattern = arguments[1];
  const Value* flags = arguments.size() > FlagsAt ? arguments[FlagsAt] : &no_flags;
  if (!pattern || !flags || !pattern->is_string() || !flags->is_string()) return {};
  return compile_regex(pattern->as_string(), flags->as_string());
}

std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

/// The successive matches in a text.
class Matches {
 public:
  Matches(const RE2& regex, Call& call, int groups)
      : regex_{regex}, text_{call.text(0)}, budget_{call.budget}, groups_(groups + 1) {}

  bool next() {
    constexpr std::size_t kStepsPerMatch = 16;
    budget_.spend(kStepsPerMatch + groups_.size());
    pay_for_searching();
    if (from_ > text_.size() ||
        !regex_.Match({text_.data(), text_.size()}, from_, text_.size(), RE2::UNANCHORED, groups_.data(),
                      static_cast<int>(groups_.size()))) {
      return false;
    }
    from_ = end();
    if (group(0).empty()) from_ += from_ < text_.size() ? byte_offset(text_.substr(from_), 1) : 1;
    return true;
  }
  /// Empty for a group that took no part.
  std::string_view group(std::size_t index) const {
    return groups_[index].empty() ? "" : std::string_view{groups_[index].data(), groups_[index].size()};
  }
  std::size_t begin() const { return groups_[0].data() - text_.data(); }
  std::size_t end() const { return begin() + groups_[0].size(); }

 private:
  /// A search may read far past the match that it finds, as `a*b|a` does, and RE2 does not say how far.
  /// So a long run of searches pays for the processor time that it took.
  void pay_for_searching() {
    constexpr std::size_t kSearchesPerPayment = 32;
    constexpr std::chrono::nanoseconds kTimePerStep{40};
    if (++searches_ % kSearchesPerPayment != 0) return;
    const auto now = thread_cpu_time();
    if (searches_ > kSearchesPerPayment) budget_.spend((now - paid_until_) / kTimePerStep);
    paid_until_ = now;
  }

  const RE2& regex_;
  std::string_view text_;
  Budget& budget_;
  std::vector<re2::StringPiece> groups_;
  std::size_t from_ = 0;
  std::size_t searches_ = 0;
  std::chrono::nanoseconds paid_until_{};
};

Value regex_matches(Call& call, const RE2& regex) {
  return RE2::PartialMatch({call.text(0).data(), call.text(0).size()}, regex);
}

Value first_match(Call& call, const RE2& regex) {
  Matches matches{regex, call, 0};
  return matches.next() ? matches.group(0) : "";
}

Value every_match(Call& call, const RE2& regex) {
  List found;
  for (Matches matches{regex, call, 0}; matches.next();) {
    call.budget.build(sizeof(Value) + matches.group(0).size());
    found.push_back(matches.group(0));
  }
  return found;
}

Value groups_of_first_match(Call& call, const RE2& regex) {
  List groups;
  Matches matches{regex, call, regex.NumberOfCapturingGroups()};
  if (!matches.next()) return groups;
  for (int i = 1; i <= regex.NumberOfCapturingGroups(); ++i) {
    call.budget.build(sizeof(Value) + matches.group(i).size());
    groups.push_back(matches.group(i));
  }
  return groups;
}

/// Literal text, then a group unless `group` is negative.
struct ReplacementPiece {
  std::string text;
  int group = -1;
};

/// Removes the `1`, `&`, `{name}` or `<name>` after a dollar sign, and returns its group. Negative for
/// anything else.
int take_group_reference(std::string_view& rest, const RE2& regex) {
  if (rest.starts_with('&')) {
    rest.remove_prefix(1);
    return 0;
  }
  if (rest.starts_with('{') || rest.starts_with('<')) {
    const std::size_t close =
        rest.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", 1);
    if (close == std::string_view::npos || rest[close] != (rest[0] == '{' ? '}' : '>')) return -1;
    const auto named = regex.NamedCapturingGroups().find(std::string{rest.substr(1, close - 1)});
    if (named == regex.NamedCapturingGroups().end()) return -1;
    rest.remove_prefix(close + 1);
    return named->second;
  }
  int group = -1;
  while (!rest.empty() && rest[0] >= '0' && rest[0] <= '9' && group != 0) {
    const int longer = std::max(group, 0) * 10 + (rest[0] - '0');
    if (longer > regex.NumberOfCapturingGroups()) break;
    group = longer;
    rest.remove_prefix(1);
  }
  return group;
}

std::vector<ReplacementPiece> parse_replacement(std::string_view rest, const RE2& regex) {
  std::vector<ReplacementPiece> pieces(1);
  while (!rest.empty()) {
    const char c = rest.front();
    const bool doubled_dollar = rest.starts_with("$$");
    rest.remove_prefix(doubled_dollar ? 2 : 1);
    if (c == '$' && !doubled_dollar) pieces.back().group = take_group_reference(rest, regex);
    if (pieces.back().group >= 0) {
      pieces.emplace_back();
    } else {
      pieces.back().text += c;
    }
  }
  return pieces;
}

Value replace_matches(Call& call, const RE2& regex) {
  const auto pieces = parse_replacement(call.text(2), regex);
  std::string out;
  std::size_t copied = 0;
  for (Matches matches{regex, call, regex.NumberOfCapturingGroups()}; matches.next();
       copied = matches.end()) {
    out += call.text(0).substr(copied, matches.begin() - copied);
    call.budget.spend(pieces.size());
    for (const ReplacementPiece& piece : pieces) {
      const std::string_view group = piece.group < 0 ? "" : matches.group(piece.group);
      call.budget.build(piece.text.size() + group.size());
      out.append(piece.text).append(group);
    }
  }
  return out.append(call.text(0).substr(copied));
}

template <std::size_t FlagsAt, Value (*Body)(Call&, const RE2&)>
Value with_regex(Call& call) {
  constexpr std::size_t kStepsPerInstruction = 64;
  Regex computed;
  if (!call.prepared.has_value()) {
    computed = compile_regex(call.text(1), call.size() > FlagsAt ? call.text(FlagsAt) : "");
    if (computed && computed->ok()) call.budget.spend(kStepsPerInstruction * computed->ProgramSize());
  }
  const RE2* regex =
      (call.prepared.has_value() ? std::any_cast<const Regex&>(call.prepared) : computed).get();
  if (!regex) return call.fail("unknown regex flag; the flags are i, m and s");
  // RE2's message goes on to quote the pattern.
  if (!regex->ok())
    return call.fail("invalid RE2 pattern: " + regex->error().substr(0, regex->error().find(':')));
  return Body(call, *regex);
}

template <std::size_t FlagsAt, Value (*Body)(Call&, const RE2&)>
Function regex_function(std::string_view signature) {
  return {signature, with_regex<FlagsAt, Body>, prepare_regex<FlagsAt>};
}

}  // namespace

std::vector<Function> regex_functions() {
  return {
      regex_function<2, regex_matches>("string.matches(string): bool"),
      regex_function<2, first_match>("regexExtract(string, string, string?): string"),
      regex_function<2, every_match>("regexExtractAll(string, string, string?): list"),
      regex_function<2, groups_of_first_match>("regexGroups(string, string, string?): list"),
      regex_function<3, replace_matches>("regexReplace(string, string, string, string?): string"),
  };
}

}  // namespace ebb::cel
