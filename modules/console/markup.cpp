#include "modules/console/markup.hpp"

#include <charconv>
#include <map>
#include <optional>
#include <vector>

#include <fmt/format.h>

namespace ebb::modules::console {
namespace {

/// The parameters of the ANSI codes that start and end a style.
struct Style {
  std::string on;
  int off = 0;
};

constexpr int kDefaultForeground = 39;
constexpr int kDefaultBackground = 49;

std::map<std::string, Style, std::less<>> named_styles() {
  std::map<std::string, Style, std::less<>> styles{{"bold", {"1", 22}},    {"dim", {"2", 22}},
                                                   {"italic", {"3", 23}},  {"underline", {"4", 24}},
                                                   {"reverse", {"7", 27}}, {"strikethrough", {"9", 29}}};
  const auto add_colour = [&styles](std::string name, int code) {
    styles["bg" + name] = {std::to_string(code + 10), kDefaultBackground};
    name.front() = static_cast<char>(name.front() - 'A' + 'a');
    styles[name] = {std::to_string(code), kDefaultForeground};
  };
  int code = 30;
  for (const std::string name : {"Black", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "White"}) {
    add_colour(name, code);
    add_colour("Bright" + name, code + 60);
    ++code;
  }
  add_colour("Gray", 90);
  add_colour("Grey", 90);
  return styles;
}

std::optional<Style> find_style(std::string_view name) {
  static const auto named = named_styles();
  if (const auto found = named.find(name); found != named.end()) return found->second;

  const bool background = name.starts_with("bg");
  if (background) name.remove_prefix(2);
  unsigned rgb = 0;
  const bool is_hex = name.size() == 7 && name.front() == '#' &&
                      std::from_chars(&name[1], name.end(), rgb, 16).ptr == name.end();
  if (!is_hex) return std::nullopt;
  return Style{fmt::format("{};2;{};{};{}", background ? 48 : 38, rgb >> 16, (rgb >> 8) & 0xff, rgb & 0xff),
               background ? kDefaultBackground : kDefaultForeground};
}

/// The styles of the tag that opens at the start of `text`; empty if none opens there.
std::string_view opening_styles(std::string_view text) {
  constexpr std::string_view kStyleCharacters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789#.";
  if (!text.starts_with('{')) return {};
  const std::size_t end = text.find_first_not_of(kStyleCharacters, 1);
  if (end == std::string_view::npos || text[end] != ' ') return {};
  return text.substr(1, end - 1);
}

class MarkupRenderer {
 public:
  MarkupRenderer(std::string_view text, bool colour) : text_{text}, colour_{colour} {}

  std::string render() && {
    while (position_ < text_.size()) {
      const std::string_view rest = text_.substr(position_);
      const std::string_view styles = opening_styles(rest);
      if (rest.starts_with("\\{") || rest.starts_with("\\}") || rest.starts_with("\\\\")) {
        pass(2, rest.substr(1, 1));
      } else if (!styles.empty()) {
        open(styles);
      } else if (rest.front() == '}' && !open_tags_.empty()) {
        close();
      } else {
        pass(1, rest.substr(0, 1));
      }
    }
    if (!open_tags_.empty()) {
      output_.resize(open_tags_.front().output_start);
      output_ += text_.substr(open_tags_.front().text_start);
    }
    return std::move(output_);
  }

 private:
  struct OpenTag {
    std::size_t text_start;
    std::size_t output_start;
    /// It, or a tag around it, has an unknown style.
    bool verbatim;
    std::string closing_codes;
  };

  bool is_verbatim() const { return !open_tags_.empty() && open_tags_.back().verbatim; }

  /// Moves past `length` characters, which mean `meaning` unless they are to stay as written.
  void pass(std::size_t length, std::string_view meaning) {
    output_ += is_verbatim() ? text_.substr(position_, length) : meaning;
    position_ += length;
  }

  void open(std::string_view styles) {
    OpenTag tag{position_, output_.size(), is_verbatim(), {}};
    std::string opening_codes;
    for (std::size_t start = 0; start < styles.size();) {
      const std::size_t end = std::min(styles.find('.', start), styles.size());
      const std::optional<Style> style = find_style(styles.substr(start, end - start));
      if (!style) {
        tag.verbatim = true;
      } else if (colour_) {
        opening_codes += fmt::format("\x1b[{}m", style->on);
        tag.closing_codes += fmt::format("\x1b[{}m", style->off);
      }
      start = end + 1;
    }
    open_tags_.push_back(std::move(tag));
    pass(styles.size() + 2, opening_codes);
  }

  void close() {
    pass(1, open_tags_.back().closing_codes);
    open_tags_.pop_back();
  }

  std::string_view text_;
  bool colour_;
  std::size_t position_ = 0;
  std::string output_;
  std::vector<OpenTag> open_tags_;
};

}  // namespace

std::string render_markup(std::string_view text, bool colour) {
  return MarkupRenderer{text, colour}.render();
}

}  // namespace ebb::modules::console
