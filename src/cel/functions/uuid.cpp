// UUIDs, as RFC 9562 lays them out.
#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <optional>

#include "cel/functions.hpp"
#include "cel/functions/digest.hpp"
#include "value/random.hpp"
#include "value/text.hpp"

namespace ebb::cel {
namespace {

constexpr std::size_t kUuidBytes = 16;
constexpr std::array<std::size_t, 4> kDashOffsets{8, 13, 18, 23};

std::string format_uuid(std::string bytes, unsigned version) {
  bytes.resize(kUuidBytes);
  bytes[6] = static_cast<char>((static_cast<unsigned char>(bytes[6]) & 0x0FU) | version << 4U);
  bytes[8] = static_cast<char>((static_cast<unsigned char>(bytes[8]) & 0x3FU) | 0x80U);
  std::string text = encode_hex(bytes);
  for (const std::size_t offset : kDashOffsets) text.insert(offset, "-");
  return text;
}

unsigned version_of_uuid(const std::string& bytes) { return static_cast<unsigned char>(bytes[6]) >> 4U; }

/// The bytes of a UUID of versions 1 to 8, or of the nil or the max UUID.
std::optional<std::string> parse_uuid(std::string_view text) {
  if (text.size() != 2 * kUuidBytes + kDashOffsets.size()) return std::nullopt;
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); i += 2) {
    if (std::ranges::binary_search(kDashOffsets, i)) {
      if (text[i] != '-') return std::nullopt;
      ++i;
    }
    unsigned char byte = 0;
    if (std::from_chars(&text[i], &text[i] + 2, byte, 16).ptr != &text[i] + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  const unsigned version = version_of_uuid(bytes);
  const bool standard = version >= 1 && version <= 8 && static_cast<unsigned char>(bytes[8]) >> 6U == 2;
  const bool nil_or_max = bytes == std::string(kUuidBytes, '\0') || bytes == std::string(kUuidBytes, '\xff');
  return standard || nil_or_max ? std::optional{bytes} : std::nullopt;
}

/// The clock in ticks since 1970, raised where needed so that no two calls get the same or a lower number.
template <std::int64_t TicksPerSecond>
std::uint64_t next_tick() {
  using Ticks = std::chrono::duration<std::int64_t, std::ratio<1, TicksPerSecond>>;
  static std::atomic<std::int64_t> last{0};
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(since_epoch);
  const std::int64_t now = (seconds + std::chrono::duration_cast<Ticks>(since_epoch - seconds)).count();
  std::int64_t previous = last.load();
  while (!last.compare_exchange_weak(previous, std::max(now, previous + 1))) {
  }
  return std::max(now, previous + 1);
}

/// `high` gives the first eight bytes; the rest are random.
std::string time_based_uuid(std::uint64_t high, unsigned version) {
  std::string bytes = random_bytes(kUuidBytes);
  for (unsigned i = 0; i < 8; ++i) bytes[i] = static_cast<char>(high >> (56 - 8 * i));
  // A node that is not a real address must have the multicast bit.
  if (version != 7) bytes[10] = static_cast<char>(static_cast<unsigned char>(bytes[10]) | 1U);
  return format_uuid(std::move(bytes), version);
}

/// Leaves room for the version above the lowest twelve bits.
std::uint64_t in_time_order(std::uint64_t ticks) { return (ticks >> 12U) << 16U | (ticks & 0xFFFU); }

std::uint64_t gregorian_tick() {
  constexpr std::uint64_t kTicksFrom1582To1970 = 122'192'928'000'000'000;
  return kTicksFrom1582To1970 + next_tick<10'000'000>();
}

Value uuid_version_1(Call&) {
  const std::uint64_t ticks = gregorian_tick();
  return time_based_uuid(ticks << 32U | (ticks >> 32U & 0xFFFFU) << 16U | ticks >> 48U, 1);
}

Value uuid_version_6(Call&) { return time_based_uuid(in_time_order(gregorian_tick()), 6); }

/// Milliseconds, and twelve bits of fraction.
Value uuid_version_7(Call&) { return time_based_uuid(in_time_order(next_tick<4'096'000>()), 7); }

template <unsigned Version>
Value name_based_uuid(Call& call) {
  auto message = parse_uuid(call.text(1));
  if (!message) return call.fail("the namespace is not a UUID");
  const std::string hash = digest(Version == 3 ? "md5" : "sha1", message->append(call.text(0)));
  return hash.empty() ? call.fail("OpenSSL does not offer its hash") : Value{format_uuid(hash, Version)};
}

Value read_uuid_version(Call& call) {
  const auto bytes = parse_uuid(call.text(0));
  return bytes ? Value{version_of_uuid(*bytes)} : call.fail("the text is not a UUID");
}

}  // namespace

std::vector<Function> uuid_functions() {
  return {
      {.signature = "uuidv1(): string", .body = uuid_version_1, .deterministic = false},
      {.signature = "uuidv4(): string",
       .body = [](Call&) { return Value{uuid_v4()}; },
       .deterministic = false},
      {.signature = "uuidv6(): string", .body = uuid_version_6, .deterministic = false},
      {.signature = "uuidv7(): string", .body = uuid_version_7, .deterministic = false},
      {"uuidv3(string, string): string", name_based_uuid<3>},
      {"uuidv5(string, string): string", name_based_uuid<5>},
      {"uuidValidate(string): bool", [](Call& call) { return Value{parse_uuid(call.text(0)).has_value()}; }},
      {"uuidVersion(string): int", read_uuid_version},
  };
}

}  // namespace ebb::cel
