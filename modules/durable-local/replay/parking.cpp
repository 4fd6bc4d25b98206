#include "modules/durable-local/replay/parking.hpp"

#include <algorithm>
#include <ranges>

namespace ebb::modules::durable_local {

template <class Test>
bool Parking::any_inside(const std::string& path, const Test& test) const {
  return std::ranges::any_of(entries_inside(waits_, path),
                             [&](const auto& wait) { return test(wait.second); });
}

void Parking::add(kernel::Wait wait, Progress& progress) {
  if (!wait.token.empty()) {
    const OpenWait wanted{wait.token, wait.until};
    if (std::exchange(open_[wait.delivery_path], wanted) != wanted) progress.opened_waits.push_back(wait);
  }
  std::string key = wait.path + "/";
  waits_.insert_or_assign(std::move(key), std::move(wait));
}

void Parking::forget(const std::string& path) {
  const auto inside = entries_inside(waits_, path);
  waits_.erase(inside.begin(), inside.end());
}

void Parking::close(const std::string& path, Progress& progress) {
  if (waits_.empty() && open_.empty()) return;
  forget(path);
  const auto inside = entries_inside(open_, path);
  for (const auto& [delivery_path, wait] : inside) progress.closed_waits.push_back(delivery_path);
  open_.erase(inside.begin(), inside.end());
  std::erase_if(progress.opened_waits, [&](const kernel::Wait& wait) { return is_under(wait.path, path); });
}

const kernel::Wait* Parking::first_inside(const std::string& path) const {
  if (waits_.empty()) return nullptr;
  const auto inside = entries_inside(waits_, path);
  return inside.empty() ? nullptr : &inside.front().second;
}

bool Parking::awaits_token_inside(const std::string& path) const {
  return any_inside(path, [](const kernel::Wait& wait) { return !wait.token.empty(); });
}

std::optional<kernel::WallTime> Parking::next_end_inside(const std::string& path,
                                                         kernel::WallTime now) const {
  std::optional<kernel::WallTime> next;
  for (const auto& [key, wait] : entries_inside(waits_, path)) {
    if (wait.until > now && (!next || wait.until < next)) next = wait.until;
  }
  return next;
}

bool Parking::is_any_over_inside(const std::string& path, const History& history,
                                 kernel::WallTime now) const {
  return any_inside(path, [&](const kernel::Wait& wait) {
    return (wait.until && *wait.until <= now) || history.contains(wait.delivery_path);
  });
}

StatusChange Parking::parked() const {
  constexpr std::size_t kMostDescribed = 50;
  List described;
  for (const auto& [key, wait] : waits_) {
    if (described.size() == kMostDescribed) break;
    described.push_back(
        Map{{"path", wait.path}, {"resource", wait.resource}, {"until", millis_or_null(wait.until)}});
  }
  const kernel::Wait& first = waits_.begin()->second;
  return {status::kParked,
          Map{{"parked", Map{{"path", first.path}, {"resource", first.resource}}},
              {"waits", std::move(described)}},
          next_end_inside("steps", kernel::WallTime::min())};
}

}  // namespace ebb::modules::durable_local
