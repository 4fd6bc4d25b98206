#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include <fmt/format.h>

#include "ebb/error.hpp"
#include "http/form.hpp"
#include "http/url.hpp"
#include "value/text.hpp"

namespace ebb::http {
namespace {

/// `a[b][]` is {"a", "b", ""}.
using FieldPath = std::span<const std::string_view>;

[[noreturn]] void refuse_form(const std::string& problem) { throw Error{"ERR_FORM_INVALID", problem}; }

std::string quote_field(std::string_view name) {
  constexpr std::size_t kBytesShown = 100;
  return to_json(cut_utf8(name, kBytesShown));
}

/// What has a malformed escape stays as it was written, as in a query.
std::string decode_field_part(std::string_view written) {
  std::string spaced{written};
  std::ranges::replace(spaced, '+', ' ');
  std::string decoded = percent_decode(spaced).value_or(spaced);
  if (!is_utf8(decoded)) refuse_form("The form is not in UTF-8.");
  return decoded;
}

/// A name whose brackets do not pair up is a plain one.
std::vector<std::string_view> path_of_field(std::string_view name) {
  const std::size_t first = name.find('[');
  if (first == 0 || first == std::string_view::npos) return {name};
  std::vector<std::string_view> path{name.substr(0, first)};
  for (std::string_view rest = name.substr(first); !rest.empty();) {
    const std::size_t close = rest.find_first_of("[]", 1);
    if (rest.front() != '[' || close == std::string_view::npos || rest[close] != ']') return {name};
    if (path.size() > kMostFormDepth) {
      refuse_form(fmt::format("The form's field {} is nested deeper than {} levels.", quote_field(name),
                              kMostFormDepth));
    }
    path.push_back(rest.substr(1, close - 1));
    rest.remove_prefix(close + 1);
  }
  return path;
}

std::optional<std::size_t> index_named(std::string_view name) {
  std::size_t index = 0;
  std::from_chars(name.begin(), name.end(), index);
  return std::to_string(index) == name ? std::optional{index} : std::nullopt;
}

/// All that a form says under one name: texts, or parts. Parts that came from `[]` have no names.
class FormField {
 public:
  /// False if it already has another shape.
  bool add(FieldPath path, std::string_view text) {
    if (path.empty()) {
      texts_.push_back(text);
      return parts_.empty();
    }
    const bool appends = path.front().empty();
    if (!texts_.empty() || (!parts_.empty() && appends != places_.empty())) return false;
    const FieldPath rest = path.subspan(1);
    if (!appends) return member(path.front()).add(rest, text);
    if (parts_.empty() || !parts_.back().has_room_for(rest)) parts_.emplace_back();
    return parts_.back().add(rest, text);
  }

  FormField& member(std::string_view name) {
    const auto [place, is_new] = places_.try_emplace(std::string{name}, parts_.size());
    if (is_new) parts_.emplace_back().name_ = name;
    return parts_[place->second];
  }

  Map members() const {
    Map members;
    for (const FormField& part : parts_) members.set(part.name_, part.value());
    return members;
  }

 private:
  /// Whether the last item of a list goes on with `path`, or the next one begins.
  bool has_room_for(FieldPath path) const {
    if (path.empty() || !texts_.empty()) return false;
    if (path.front().empty()) return places_.empty();
    const auto place = places_.find(path.front());
    return place == places_.end() ? !places_.empty() : parts_[place->second].has_room_for(path.subspan(1));
  }

  bool has_every_index() const {
    return std::ranges::all_of(parts_, [&](const FormField& part) {
      return index_named(part.name_).value_or(parts_.size()) < parts_.size();
    });
  }

  Value value() const {
    if (parts_.empty()) return texts_.size() == 1 ? texts_[0] : Value{texts_};
    if (!places_.empty() && !has_every_index()) return members();
    List items;
    for (std::size_t index = 0; index < parts_.size(); ++index)
      items.push_back(parts_[places_.empty() ? index : places_.at(std::to_string(index))].value());
    return items;
  }

  std::string name_;
  List texts_;
  std::vector<FormField> parts_;
  /// Of the named parts, in `parts_`.
  std::map<std::string, std::size_t, std::less<>> places_;
};

}  // namespace

Map parse_form(std::string_view body) {
  FormField form;
  std::size_t count = 0;
  for (body = trim(without_byte_order_mark(body)); !body.empty();) {
    const std::string_view field = body.substr(0, body.find('&'));
    body.remove_prefix(std::min(field.size() + 1, body.size()));
    if (field.empty()) continue;
    if (++count > kMostFormFields)
      refuse_form(fmt::format("The form has more than {} fields.", kMostFormFields));
    const std::size_t equals = std::min(field.find('='), field.size());
    const std::string name = decode_field_part(field.substr(0, equals));
    const std::string text = decode_field_part(field.substr(std::min(equals + 1, field.size())));
    const std::vector<std::string_view> path = path_of_field(name);
    if (!form.member(path.front()).add(FieldPath{path}.subspan(1), text)) {
      refuse_form(
          fmt::format("The form's field {} conflicts with an earlier one. A name holds text, a list or a "
                      "map, but only one of them.",
                      quote_field(name)));
    }
  }
  return form.members();
}

}  // namespace ebb::http
