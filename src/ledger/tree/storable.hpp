// What may go into the ledger: the limits on payloads, and text and resources in their stored form.
#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/effects.hpp"
#include "ledger/stores/head.hpp"

namespace ebb::ledger {

inline constexpr std::size_t kMaxInputBytes = std::size_t{16} << 20;
/// Far higher, because by the time there is an output the change has happened.
inline constexpr std::size_t kMaxOutputBytes = std::size_t{256} << 20;
inline constexpr int kMaxPayloadDepth = 150;
inline constexpr std::size_t kMaxNameBytes = 256;

/// Throws EFFECT_LIMIT_EXCEEDED, calling the value `what`.
void require_within_limits(const Value& value, std::size_t max_bytes, std::string_view what);
/// As the limits count it. The value must be within them.
std::size_t payload_bytes(const Value& value);
/// False if it holds an Object. The value must be within the limits.
bool is_storable(const Value& value);

/// Also puts its name in place of each Object. The value must be within the limits.
Value without_secrets(const Value& value);
/// Valid UTF-8 without NUL or secrets, cut to `max_bytes`.
std::string storable_text(std::string_view text, std::size_t max_bytes = 2000);
ErrorSummary summarize(const std::exception_ptr& error);

/// Checks one resource or a list of them, or null, and returns it with its secrets censored. Throws
/// EFFECT_INVALID.
Value storable_resource(const Value& resource);
std::vector<ResourceKey> resource_keys(const Value& stored_resource);
ResourceKey resource_key(std::string_view type, std::string_view id);

/// What makes two resources the same. `id` is empty for one that has none.
struct ResourceName {
  std::string name_space;
  std::string type;
  std::string id;

  auto operator<=>(const ResourceName&) const = default;
};
std::vector<ResourceName> resource_names(const Value& stored_resource);

/// An error with its causes, such that a replay can throw it again.
Value storable_error(const std::exception_ptr& error);
std::exception_ptr restore_error(const Value& stored);

}  // namespace ebb::ledger
