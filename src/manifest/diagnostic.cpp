#include "manifest/diagnostic.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "value/text.hpp"

namespace ebb::manifest {
namespace {

constexpr std::size_t kMaxComparedLength = 100;

/// Counts insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> before_last(to.size() + 1);
  std::vector<std::size_t> last(to.size() + 1);
  std::vector<std::size_t> row(to.size() + 1);
  for (std::size_t j = 0; j <= to.size(); ++j) row[j] = j;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) row[j] = std::min(row[j], before_last[j - 2] + 1);
    }
  }
  return row[to.size()];
}

auto sort_key(const Diagnostic& diagnostic) {
  const auto* file = diagnostic.position.file;
  return std::tuple{file ? std::string_view{file->path} : std::string_view{}, diagnostic.position.offset,
                    std::string_view{diagnostic.code}, std::string_view{diagnostic.message}};
}

}  // namespace

std::optional<std::string> closest_match(std::string_view written,
                                         const std::vector<std::string>& candidates) {
  if (written.size() > kMaxComparedLength) return std::nullopt;
  const auto folded = to_lower_ascii(written);
  // In `Alias.Kind` the alias is usually right, and must not make every kind look close.
  const auto significant = written.size() - (written.rfind('.') + 1);
  auto allowed = std::max<std::size_t>(1, significant / 3);
  std::optional<std::string> best;
  for (const auto& candidate : candidates) {
    const auto [shorter, longer] = std::minmax({candidate.size(), written.size()});
    if (candidate == written || longer - shorter > allowed) continue;
    const auto distance = edit_distance(folded, to_lower_ascii(candidate));
    if (distance > allowed || distance >= longer) continue;
    if (!best || distance < allowed || candidate < *best) best = candidate;
    allowed = distance;
  }
  return best;
}

Diagnostic& Diagnostic::with_label(std::string text) {
  label = std::move(text);
  return *this;
}

Diagnostic& Diagnostic::with_note(Position where, std::string text) {
  notes.push_back({where, std::move(text)});
  return *this;
}

Diagnostic& Diagnostic::with_help(std::string text) {
  help = std::move(text);
  return *this;
}

Diagnostic& Diagnostic::with_suggestion(std::string_view written,
                                        const std::vector<std::string>& candidates) {
  if (auto match = closest_match(written, candidates)) {
    help = "did you mean '" + *match + "'?";
    fix = std::move(*match);
  }
  return *this;
}

Diagnostic& Diagnostics::error(std::string code, Position position, std::string message) {
  items_.push_back({.code = std::move(code), .message = std::move(message), .position = position});
  return items_.back();
}

Diagnostic& Diagnostics::warning(std::string code, Position position, std::string message) {
  auto& added = error(std::move(code), position, std::move(message));
  added.severity = Severity::Warning;
  return added;
}

Diagnostic& Diagnostics::fatal(std::string code, Position position, std::string message) {
  auto& added = error(std::move(code), position, std::move(message));
  added.fatal = true;
  return added;
}

std::size_t Diagnostics::count(Severity severity) const {
  return static_cast<std::size_t>(std::ranges::count(items_, severity, &Diagnostic::severity));
}

bool Diagnostics::has_fatal() const { return std::ranges::any_of(items_, &Diagnostic::fatal); }

void Diagnostics::sort() {
  std::ranges::sort(items_, {}, sort_key);
  const auto repeats = std::ranges::unique(items_, {}, sort_key);
  items_.erase(repeats.begin(), repeats.end());
}

void Diagnostics::keep_warnings(const std::function<bool(const Diagnostic&)>& keep) {
  std::erase_if(items_, [&](const auto& item) { return item.severity == Severity::Warning && !keep(item); });
}

}  // namespace ebb::manifest
