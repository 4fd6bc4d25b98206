// What the loader and the checker find wrong with a manifest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/source.hpp"

namespace ebb::manifest {

struct Node;

enum class Severity : std::uint8_t { Error, Warning };

/// More about a diagnostic. With a position, its source line is shown too.
struct Note {
  Position position;
  std::string text;
};

struct Diagnostic {
  Severity severity = Severity::Error;
  std::string code;
  /// The cause, complete in itself: it is all that `--json` and Assert.Manifest show.
  std::string message;
  Position position;
  /// A few words to print beside the underline.
  std::string label;
  std::vector<Note> notes;
  /// The way out.
  std::string help;
  /// A replacement for the whole value at `position`.
  std::string fix;
  /// The manifest could not be read to the end, so no check ran. Assert.Manifest calls this a `loadError`.
  bool fatal = false;

  Diagnostic& with_label(std::string text);
  Diagnostic& with_note(Position where, std::string text);
  Diagnostic& with_help(std::string text);
  /// If one of `candidates` is close to `written`, makes it the fix and asks "did you mean" in the help.
  Diagnostic& with_suggestion(std::string_view written, const std::vector<std::string>& candidates);
};

/// A growing list: `diagnostics.error("CODE", node.position, "...").with_help("...")`.
class Diagnostics {
 public:
  Diagnostic& error(std::string code, Position position, std::string message);
  Diagnostic& warning(std::string code, Position position, std::string message);
  Diagnostic& fatal(std::string code, Position position, std::string message);

  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  bool empty() const { return items_.empty(); }
  std::size_t count(Severity severity) const;
  bool has_errors() const { return count(Severity::Error) > 0; }
  bool has_fatal() const;

  /// Orders by file and position, and drops repeats.
  void sort();
  /// Drops the warnings that `keep` refuses.
  void keep_warnings(const std::function<bool(const Diagnostic&)>& keep);

 private:
  std::deque<Diagnostic> items_;
};

/// The candidate that `written` is probably a misspelling of.
std::optional<std::string> closest_match(std::string_view written,
                                         const std::vector<std::string>& candidates);

}  // namespace ebb::manifest
