#include "context/secrets.hpp"

#include <algorithm>
#include <cctype>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <vector>

#include <fmt/core.h>

#include "ebb/log.hpp"
#include "value/text.hpp"

namespace ebb {
namespace {

/// Shorter secrets occur by chance in ordinary text.
constexpr std::size_t kShortestEmbeddedSecret = 4;

struct Secrets {
  std::shared_mutex mutex;
  std::set<std::string, std::less<>> texts;
};

Secrets& secrets() {
  static auto* registered = new Secrets;
  return *registered;
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char byte : text) {
    const bool is_unreserved = std::isalnum(byte) || std::string_view{"-._~"}.find(static_cast<char>(byte)) !=
                                                         std::string_view::npos;
    encoded += is_unreserved ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace

void register_secret(const Value& secret) {
  if (secret.is_list()) {
    for (const auto& item : secret.as_list()) register_secret(item);
  } else if (secret.is_map()) {
    for (const auto& entry : secret.as_map()) register_secret(entry.value);
  } else if (secret.is_number() || (secret.is_string() && !secret.as_string().empty())) {
    // A message may quote the secret as JSON, which spells quotes and line breaks differently, or in a URL.
    const auto quoted = to_json(to_text(secret));
    const std::unique_lock lock{secrets().mutex};
    secrets().texts.insert(to_text(secret));
    secrets().texts.insert(percent_encoded(to_text(secret)));
    secrets().texts.insert(quoted.substr(1, quoted.size() - 2));
  }
}

std::string redact_secrets(std::string_view text, std::string_view censor) {
  const std::shared_lock lock{secrets().mutex};
  if (secrets().texts.contains(text)) return std::string{censor};

  // Secrets may overlap, so find them all before replacing any.
  std::vector<std::pair<std::size_t, std::size_t>> spans;
  for (const auto& secret : secrets().texts) {
    if (secret.size() < kShortestEmbeddedSecret) continue;
    for (auto at = text.find(secret); at != std::string_view::npos; at = text.find(secret, at + 1)) {
      spans.emplace_back(at, at + secret.size());
    }
  }
  std::ranges::sort(spans);

  std::string redacted;
  std::size_t done = 0;
  for (const auto& [begin, end] : spans) {
    if (begin >= done) redacted.append(text.substr(done, begin - done)).append(censor);
    done = std::max(done, end);
  }
  return redacted.append(text.substr(done));
}

Value censored(const Value& value) {
  if (value.is_string()) return redact_secrets(value.as_string());
  if (value.is_list()) {
    List items;
    for (const Value& item : value.as_list()) items.push_back(censored(item));
    return items;
  }
  if (!value.is_map()) return value;
  Map members;
  members.reserve(value.as_map().size());
  for (const auto& [key, member] : value.as_map()) members.set(censored(key), censored(member));
  return members;
}

}  // namespace ebb
