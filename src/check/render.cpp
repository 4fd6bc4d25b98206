#include "check/render.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include "value/text.hpp"

namespace ebb::check {
namespace {

/// Bytes of a long line that are shown on each side of the place.
constexpr std::size_t kContextBytes = 120;
constexpr std::size_t kMaxRendered = 100;

constexpr std::string_view kRed = "1;31", kYellow = "1;33", kBlue = "1;34", kGreen = "1;32", kBold = "1";

/// Text from a manifest must not drive the terminal.
std::string printable(std::string_view text) {
  auto shown = repair_utf8(text);
  std::ranges::replace_if(shown, [](unsigned char c) { return c < 0x20 || c == 0x7f; }, ' ');
  // U+0080 to U+009F are control characters too.
  for (auto at = shown.find('\xC2'); at != std::string::npos; at = shown.find('\xC2', at + 1)) {
    if (static_cast<unsigned char>(shown[at + 1]) < 0xA0) shown.replace(at, 2, " ");
  }
  return shown;
}

class DiagnosticWriter {
 public:
  DiagnosticWriter(const manifest::Diagnostic& diagnostic, bool colour)
      : diagnostic_{diagnostic}, colour_{colour} {
    auto last_line = diagnostic.position.line;
    for (const auto& note : diagnostic.notes) last_line = std::max(last_line, note.position.line);
    margin_.assign(std::to_string(last_line).size(), ' ');
  }

  std::string write() {
    const bool is_error = diagnostic_.severity == manifest::Severity::Error;
    const auto style = is_error ? kRed : kYellow;
    out_ = paint(style, fmt::format("{}[{}]", is_error ? "error" : "warning", diagnostic_.code));
    out_ += paint(kBold, ": " + printable(diagnostic_.message)) + "\n";
    write_excerpt(diagnostic_.position, '^', style, diagnostic_.label);
    for (const auto& note : diagnostic_.notes) {
      if (!note.position.file) {
        write_remark("note", note.text);
        continue;
      }
      out_ += fmt::format("{}: {}\n", paint(kGreen, "note"), printable(note.text));
      write_excerpt(note.position, '-', kBlue, {});
    }
    if (!diagnostic_.help.empty()) write_remark("help", diagnostic_.help);
    return std::move(out_);
  }

 private:
  std::string paint(std::string_view style, std::string_view text) const {
    return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string{text};
  }

  void write_remark(std::string_view heading, std::string_view text) {
    out_ += fmt::format("{} {} {}: {}\n", margin_, paint(kBlue, "="), paint(kBold, heading), printable(text));
  }

  void write_excerpt(const manifest::Position& position, char mark, std::string_view style,
                     std::string_view label) {
    if (!position.file) return;
    out_ += fmt::format("{}{} {}\n", margin_, paint(kBlue, "-->"), printable(position.to_string()));
    if (position.line == 0) return;

    const auto line = position.line_text();
    const auto start = static_cast<std::size_t>(position.file->text.data() + position.offset - line.data());
    auto before = line.substr(0, start);
    const auto marked = line.substr(start, std::min<std::size_t>(position.length, kContextBytes));
    const auto after = line.substr(start + marked.size());
    const bool cut = before.size() > kContextBytes;
    if (cut) before.remove_prefix(before.size() - kContextBytes);
    const auto lead = (cut ? "..." : "") + printable(before);
    const auto tail = printable(after.substr(0, kContextBytes)) + (after.size() > kContextBytes ? "..." : "");

    std::string underline(std::max<std::size_t>(1, count_code_points(printable(marked))), mark);
    if (!label.empty()) underline += " " + printable(label);
    const auto bar = paint(kBlue, "|");
    const auto number = paint(kBlue, fmt::format("{:>{}}", position.line, margin_.size()));
    out_ += fmt::format("{} {}\n", margin_, bar);
    out_ += fmt::format("{} {} {}{}{}\n", number, bar, lead, printable(marked), tail);
    out_ += fmt::format("{} {} {}{}\n", margin_, bar, std::string(count_code_points(lead), ' '),
                        paint(style, underline));
  }

  const manifest::Diagnostic& diagnostic_;
  bool colour_;
  std::string margin_;
  std::string out_;
};

}  // namespace

std::string render(const manifest::Diagnostic& diagnostic, bool colour) {
  return DiagnosticWriter{diagnostic, colour}.write();
}

std::string render(const manifest::Diagnostics& diagnostics, bool colour) {
  std::string text;
  // Errors come last, nearest to the prompt, and warnings never crowd them out.
  for (const auto severity : {manifest::Severity::Warning, manifest::Severity::Error}) {
    std::size_t count = 0;
    for (const auto& diagnostic : diagnostics) {
      if (diagnostic.severity == severity && ++count <= kMaxRendered)
        text += render(diagnostic, colour) + "\n";
    }
    if (count > kMaxRendered) {
      text += fmt::format("... and {} more; `ebb check --json` lists them all\n\n", count - kMaxRendered);
    }
  }
  return text;
}

bool wants_colour(int descriptor) {
  const char* refusal = std::getenv("NO_COLOR");
  return isatty(descriptor) == 1 && !(refusal && *refusal);
}

Value to_value(const manifest::Diagnostic& diagnostic) {
  const auto& position = diagnostic.position;
  Map value{{"file", position.file ? position.file->path : ""},
            {"line", std::max(position.line, 1U)},
            {"column", position.column()},
            {"severity", diagnostic.severity == manifest::Severity::Error ? "error" : "warning"},
            {"code", diagnostic.code},
            {"message", diagnostic.message}};
  if (!diagnostic.help.empty()) value.set("help", diagnostic.help);
  if (!diagnostic.fix.empty()) value.set("fix", diagnostic.fix);
  return value;
}

}  // namespace ebb::check
