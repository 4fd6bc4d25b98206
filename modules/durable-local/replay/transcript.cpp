#include "modules/durable-local/replay/transcript.hpp"

#include <algorithm>

namespace ebb::modules::durable_local {

Transcript::Transcript(History history) : history_{std::move(history)} {
  for (const auto& [path, recorded] : history_) {
    if (must_be_replayed(path)) unreached_.insert(unreached_.end(), path);
    latest_ = std::max(latest_, recorded.at);
  }
  loaded_until_ = latest_;
}

const Value* Transcript::visit(const std::string& path) {
  const auto found = history_.find(path);
  if (found == history_.end()) return nullptr;
  unreached_.erase(path);
  visited_[&found->second] = ++visits_;
  return &found->second.bytes;
}

void Transcript::visit_inside(const std::string& attempt) {
  for (const auto& [path, recorded] : entries_inside(history_, attempt)) {
    // A step's retries are not inside its first attempt.
    const std::string_view rest = std::string_view{path}.substr(attempt.size());
    if (rest.starts_with("/~retry") || rest.starts_with("/~backoff")) continue;
    unreached_.erase(path);
    visited_[&recorded] = ++visits_;
  }
}

Entry Transcript::add(std::string path, Value bytes, kernel::WallTime now) {
  latest_ = std::max(latest_ + 1, now.time_since_epoch().count() * kMicrosInMilli);
  visited_[&history_.insert_or_assign(path, Recorded{bytes, latest_}).first->second] = ++visits_;
  return {std::move(path), std::move(bytes), latest_};
}

bool Transcript::was_loaded(const std::string& path) const {
  const auto found = history_.find(path);
  return found != history_.end() && found->second.at <= loaded_until_;
}

std::optional<std::string_view> Transcript::first_unreached(std::string_view branch,
                                                            std::string_view reached) const {
  if (unreached_.empty()) return std::nullopt;
  const std::string prefix = branch.empty() ? "" : std::string{branch} + "/";
  for (auto next = unreached_.lower_bound(prefix); next != unreached_.end() && next->starts_with(prefix);
       ++next) {
    if (reached.empty() || !is_under(*next, reached)) return *next;
  }
  return std::nullopt;
}

void Transcript::remove(const std::string& path) {
  const auto found = history_.find(path);
  if (found == history_.end()) return;
  erase(found);
  drop_erased_from_unwritten();
}

void Transcript::archive(const kernel::Passed& passed) {
  archive_inside(passed.inside,
                 [&](std::uint64_t visit) { return visit > passed.after && visit <= passed.until; });
}

void Transcript::archive_unvisited_inside(const std::string& path) {
  archive_inside(path, [](std::uint64_t visit) { return visit == 0; });
}

template <class Which>
void Transcript::archive_inside(const std::string& path, const Which& which) {
  const std::string prefix = path + "/";
  for (auto next = history_.lower_bound(prefix); next != history_.end() && next->first.starts_with(prefix);) {
    const auto visit = visited_.find(&next->second);
    if (!which(visit == visited_.end() ? 0 : visit->second)) {
      ++next;
      continue;
    }
    unwritten_.archived.push_back({next->first, next->second.bytes, next->second.at});
    next = erase(next);
  }
  drop_erased_from_unwritten();
}

History::iterator Transcript::erase(History::iterator entry) {
  unwritten_.removed.push_back(entry->first);
  unreached_.erase(entry->first);
  visited_.erase(&entry->second);
  return history_.erase(entry);
}

void Transcript::drop_erased_from_unwritten() {
  std::erase_if(unwritten_.entries, [this](const Entry& entry) { return !history_.contains(entry.path); });
}

}  // namespace ebb::modules::durable_local
