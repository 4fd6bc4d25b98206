#include "ledger/tree/ids.hpp"

#include <array>
#include <charconv>

#include <fmt/format.h>
#include <openssl/sha.h>

namespace ebb::ledger {
namespace {

constexpr std::string_view kIdAlphabet = "0123456789abcdefghjkmnpqrstvwxyz";
constexpr std::size_t kTreeIdLength = 26;
constexpr int kTimeDigits = 11;
constexpr std::size_t kLongestKey = 36;

void append_base32(std::string& out, std::uint64_t bits, int digits) {
  for (int digit = digits - 1; digit >= 0; --digit) out += kIdAlphabet[(bits >> (5 * digit)) & 31];
}

std::string tree_id(std::chrono::sys_time<std::chrono::microseconds> time, std::uint64_t high,
                    std::uint64_t low) {
  std::string id;
  id.reserve(kTreeIdLength);
  append_base32(id, static_cast<std::uint64_t>(time.time_since_epoch().count()), kTimeDigits);
  append_base32(id, high, 12);
  append_base32(id, low, 3);
  return id;
}

std::array<std::uint64_t, 2> digest_of(std::string_view seed) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> bytes{};
  SHA256(reinterpret_cast<const unsigned char*>(seed.data()), seed.size(), bytes.data());
  std::array<std::uint64_t, 2> words{};
  for (std::size_t index = 0; index < 16; ++index) words[index / 8] = words[index / 8] << 8 | bytes[index];
  return words;
}

std::optional<std::int64_t> parse_count(std::string_view text) {
  std::int64_t count = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  if (end != text.data() + text.size() || count < 0) return std::nullopt;
  return count;
}

}  // namespace

std::string new_tree_id(Environment& environment) {
  const auto now = environment.now();
  const std::uint64_t high = environment.random();
  return tree_id(now, high, environment.random());
}

std::string new_owner_id(Environment& environment) {
  std::string id;
  append_base32(id, environment.random(), 13);
  return id;
}

std::string derived_tree_id(Time created_at, std::string_view seed) {
  const auto [high, low] = digest_of(seed);
  return tree_id(created_at, high, low);
}

std::optional<Time> time_of_tree(std::string_view id) {
  if (id.empty() || parse_id(id).tree != id) return std::nullopt;
  std::uint64_t micros = 0;
  for (const char digit : id.substr(0, kTimeDigits)) micros = micros << 5 | kIdAlphabet.find(digit);
  return Time{Millis{micros / 1000}};
}

std::string digest_text(std::string_view seed) {
  std::string text;
  for (const std::uint64_t word : digest_of(seed)) append_base32(text, word, 13);
  return text;
}

std::uint64_t number_from(std::string_view seed) { return digest_of(seed)[0]; }

std::string derived_name(char prefix, std::string_view seed) {
  std::string name{prefix};
  append_base32(name, number_from(seed), 13);
  return name;
}

std::string attempt_id(std::string_view receipt_id, std::int64_t number, std::int64_t rounds) {
  return rounds > 0 ? fmt::format("{}-a{}.{}", receipt_id, number, rounds)
                    : fmt::format("{}-a{}", receipt_id, number);
}

std::string idempotency_key(const std::string& receipt_id, KeyForm form, Phase phase) {
  constexpr std::string_view kUndo = "-undo";
  const bool fits = form == KeyForm::WholeId || receipt_id.size() + kUndo.size() <= kLongestKey;
  std::string key = fits ? receipt_id : digest_text(receipt_id);
  return key.append(phase == Phase::Execution ? "-do" : kUndo);
}

std::string handler_key(std::string_view effect_id, std::int64_t version) {
  return fmt::format("{}@{}", effect_id, version);
}

ParsedId parse_id(std::string_view id) {
  const std::string_view tree = id.substr(0, id.find('-'));
  if (tree.size() != kTreeIdLength || tree.find_first_not_of(kIdAlphabet) != std::string_view::npos)
    return {};
  if (tree.size() == id.size()) return {std::string{tree}};

  const std::string_view rest = id.substr(tree.size() + 1);
  const std::size_t attempt_at = rest.find("-a");
  ParsedId parsed{std::string{tree}, std::string{rest.substr(0, attempt_at)}};
  if (parsed.name.empty()) return {};
  if (attempt_at == std::string_view::npos) return parsed;

  const std::string_view numbers = rest.substr(attempt_at + 2);
  const std::size_t dot = numbers.find('.');
  parsed.attempt = parse_count(numbers.substr(0, dot));
  if (dot != std::string_view::npos) parsed.rounds = parse_count(numbers.substr(dot + 1));
  if (!parsed.attempt || (dot != std::string_view::npos && !parsed.rounds)) return {};
  return parsed;
}

}  // namespace ebb::ledger
