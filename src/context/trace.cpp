#include <charconv>

#include <fmt/format.h>

#include "ebb/context.hpp"
#include "value/random.hpp"

namespace ebb {
namespace {

constexpr std::size_t kTraceparentSize = 55;

std::optional<std::uint64_t> hex_field(std::string_view text, std::size_t offset, std::size_t size) {
  if (text.substr(offset, size).find_first_of("ABCDEF") != std::string_view::npos) return std::nullopt;
  const char* end = text.data() + offset + size;
  std::uint64_t number = 0;
  if (std::from_chars(text.data() + offset, end, number, 16).ptr != end) return std::nullopt;
  return number;
}

/// Zero means "none" for a trace and for a span.
std::uint64_t nonzero_id() {
  std::uint64_t id = 0;
  while (id == 0) id = random_uint64();
  return id;
}

}  // namespace

std::optional<Trace> Trace::parse(std::string_view traceparent) {
  if (traceparent.size() < kTraceparentSize) return std::nullopt;
  if (traceparent[2] != '-' || traceparent[35] != '-' || traceparent[52] != '-') return std::nullopt;
  const auto version = hex_field(traceparent, 0, 2);
  const auto high = hex_field(traceparent, 3, 16);
  const auto low = hex_field(traceparent, 19, 16);
  const auto span = hex_field(traceparent, 36, 16);
  const auto flags = hex_field(traceparent, 53, 2);
  if (!version || !high || !low || !span || !flags) return std::nullopt;
  if (*version == 0xff || (*high == 0 && *low == 0) || *span == 0) return std::nullopt;
  // Only a later version may add fields.
  if (traceparent.size() > kTraceparentSize && (*version == 0 || traceparent[kTraceparentSize] != '-')) {
    return std::nullopt;
  }
  return Trace{.trace_high = *high, .trace_low = *low, .span = *span, .sampled = (*flags & 1U) != 0};
}

Trace Trace::child() const {
  if (!*this) return {random_uint64(), nonzero_id(), nonzero_id(), 0, true};
  return {trace_high, trace_low, nonzero_id(), span, sampled};
}

std::string Trace::traceparent() const {
  return fmt::format("00-{}-{}-{}", trace_id(), span_id(), sampled ? "01" : "00");
}

std::string Trace::trace_id() const { return fmt::format("{:016x}{:016x}", trace_high, trace_low); }
std::string Trace::span_id() const { return fmt::format("{:016x}", span); }

}  // namespace ebb
