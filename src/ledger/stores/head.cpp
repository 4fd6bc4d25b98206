#include "ledger/stores/head.hpp"

#include <array>

namespace ebb::ledger {
namespace {

constexpr std::array<std::string_view, 5> kScopeKindNames{"required", "best-effort", "passive", "implicit",
                                                          "run"};
constexpr std::array<std::string_view, 4> kScopeStatusNames{"open", "closed", "rolling_back", "completed"};
constexpr std::array<std::string_view, 10> kAttentionNames{
    "unknown_outcome", "unfinished_rollback", "owner_lost", "handler_unavailable",
    "late_news",       "unreadable",          "conflict",   "run_held",
    "run_missing",     "unsent_action"};

}  // namespace

std::string_view to_string(ScopeKind kind) { return kScopeKindNames.at(static_cast<std::size_t>(kind)); }

std::string_view to_string(ScopeStatus status) {
  return kScopeStatusNames.at(static_cast<std::size_t>(status));
}

std::optional<ScopeStatus> parse_scope_status(std::string_view text) {
  for (std::size_t index = 0; index < kScopeStatusNames.size(); ++index) {
    if (kScopeStatusNames[index] == text) return static_cast<ScopeStatus>(index);
  }
  return std::nullopt;
}

std::vector<std::string_view> attention_names(Attention attention) {
  std::vector<std::string_view> names;
  for (std::size_t bit = 0; bit < kAttentionNames.size(); ++bit) {
    if (attention & (1U << bit)) names.push_back(kAttentionNames[bit]);
  }
  return names;
}

}  // namespace ebb::ledger
