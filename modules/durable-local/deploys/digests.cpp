#include "modules/durable-local/deploys/digests.hpp"

#include <map>
#include <set>

#include <fmt/format.h>

#include "cel/functions/digest.hpp"
#include "value/encoding.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

Value with_sorted_members(const Value& value) {
  if (value.is_list()) {
    List items;
    for (const Value& item : value.as_list()) items.push_back(with_sorted_members(item));
    return items;
  }
  if (!value.is_map()) return value;
  std::map<std::string, Value> sorted;
  for (const auto& [key, member] : value.as_map()) sorted.emplace(to_text(key), with_sorted_members(member));
  Map members;
  for (const auto& [key, member] : sorted) members.set(key, member);
  return members;
}

}  // namespace

std::string short_hash_of(std::string_view bytes) {
  constexpr std::size_t kHashBytes = 8;
  return encode_hex(cel::digest("sha256", bytes).substr(0, kHashBytes));
}

std::string digest_of(const Value& value) { return short_hash_of(encode_value(with_sorted_members(value))); }

// From the innermost out, and without recursion: a chain of calls can be far deeper than a fiber's stack.
std::vector<std::string> deep_digests_of(const std::vector<LinkedText>& texts) {
  std::vector<std::string> digests(texts.size());
  const auto digest_so_far = [&](std::size_t place) {
    std::string whole = texts[place].text;
    for (const std::size_t included : texts[place].includes) whole += digests[included];
    return short_hash_of(whole);
  };

  std::vector<std::size_t> awaited(texts.size());
  std::vector<std::vector<std::size_t>> includers(texts.size());
  std::vector<std::size_t> ready;
  for (std::size_t place = 0; place < texts.size(); ++place) {
    awaited[place] = texts[place].includes.size();
    for (const std::size_t included : texts[place].includes) includers[included].push_back(place);
    if (awaited[place] == 0) ready.push_back(place);
  }
  while (!ready.empty()) {
    const std::size_t place = ready.back();
    ready.pop_back();
    digests[place] = digest_so_far(place);
    for (const std::size_t includer : includers[place]) {
      if (--awaited[includer] == 0) ready.push_back(includer);
    }
  }

  std::map<std::size_t, std::string> unfinished;
  std::set<std::string> included_ones;
  for (std::size_t place = 0; place < texts.size(); ++place) {
    if (awaited[place] == 0) continue;
    unfinished[place] = digest_so_far(place);
    if (!includers[place].empty()) included_ones.insert(unfinished[place]);
  }
  const std::string cycles = short_hash_of(fmt::to_string(fmt::join(included_ones, "")));
  for (const auto& [place, digest] : unfinished) digests[place] = short_hash_of(digest + cycles);
  return digests;
}

}  // namespace ebb::modules::durable_local
