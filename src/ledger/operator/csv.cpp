#include "ledger/operator/csv.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::ledger {
namespace {

constexpr std::string_view kCsvHeading =
    "\xef\xbb\xbfresource,application,action,cause,error,key,started_at,last_tried_at,receipt,scope,"
    "group,waiting\r\n";

/// Spreadsheets skip leading blanks, and some also take the full-width signs.
bool may_be_a_formula(std::string_view text) {
  constexpr std::array<std::string_view, 8> kSigns{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  const bool starts_with_control = !text.empty() && static_cast<unsigned char>(text.front()) < ' ';
  return starts_with_control ||
         std::ranges::any_of(kSigns, [&](std::string_view sign) { return trim(text).starts_with(sign); });
}

std::string csv_cell(std::string_view text) {
  std::string cell = may_be_a_formula(text) ? "\"'" : "\"";
  for (const char character : text) cell.append(character == '"' ? 2 : 1, character);
  return cell += '"';
}

std::string csv_time(std::optional<Time> time) {
  if (!time) return "";
  return format_time(std::chrono::floor<std::chrono::seconds>(*time));
}

std::string csv_waiting(const std::vector<Waiting>& waiting) {
  std::vector<std::string> each;
  each.reserve(waiting.size());
  for (const auto& [receipt, action, resources] : waiting) {
    each.push_back(
        fmt::format("{}{}{} ({})", action, resources.empty() ? "" : " ", fmt::join(resources, " "), receipt));
  }
  return fmt::format("{}", fmt::join(each, "; "));
}

}  // namespace

std::string csv_of(std::span<const Stuck> rows) {
  std::string text{kCsvHeading};
  for (const Stuck& row : rows) {
    std::vector<std::string> cells{fmt::format("{}", fmt::join(row.resources, " ")),
                                   row.group.name_space,
                                   row.group.action,
                                   std::string{row.group.cause->name},
                                   row.detail,
                                   row.key,
                                   csv_time(row.started_at),
                                   csv_time(row.tried_at),
                                   row.receipt,
                                   row.scope,
                                   row.group.id,
                                   csv_waiting(row.waiting)};
    std::ranges::transform(cells, cells.begin(), csv_cell);
    fmt::format_to(std::back_inserter(text), "{}\r\n", fmt::join(cells, ","));
  }
  return text;
}

}  // namespace ebb::ledger
