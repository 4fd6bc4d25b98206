#include "otlp/messages.hpp"

#include <algorithm>
#include <utility>

#include <protozero/pbf_reader.hpp>

#include "otlp/wire.hpp"
#include "value/text.hpp"

namespace ebb::otlp {
namespace {

constexpr bool kRepeated = true;
constexpr std::uint32_t kStatusError = 2;

std::string id_bytes(std::uint64_t id) {
  std::string bytes;
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(id >> shift);
  return bytes;
}

std::string trace_id_bytes(const Trace& trace) {
  return id_bytes(trace.trace_high) + id_bytes(trace.trace_low);
}

std::uint64_t unix_nanos(Timestamp time) { return time.seconds * 1'000'000'000 + time.nanos; }

std::string_view first_characters(std::string_view text, std::size_t count) {
  if (text.size() <= count) return text;
  const auto* end = std::ranges::find_if(text, [&count](char byte) {
    const bool begins_a_character = (byte & 0xc0) != 0x80;
    return begins_a_character && count-- == 0;
  });
  return {text.begin(), end};
}

void write_member(Writer& out, Field field, const Map::Entry& member, std::size_t max_length);

/// An AnyValue. What it has no type for is text, and null is one with no field.
void write_value(Writer& out, const Value& value, std::size_t max_length) {
  if (value.is_bool()) {
    out.boolean({2, "boolValue"}, value.as_bool());
  } else if (value.is_int() || (value.is_uint() && std::in_range<std::int64_t>(value.as_uint()))) {
    out.int64({3, "intValue"}, value.as_int());
  } else if (value.is_double()) {
    out.real({4, "doubleValue"}, value.as_double());
  } else if (value.is_list()) {
    out.message({5, "arrayValue"}, [&](Writer& list) {
      for (const Value& item : value.as_list())
        list.message({1, "values", kRepeated}, [&](Writer& any) { write_value(any, item, max_length); });
    });
  } else if (value.is_map()) {
    out.message({6, "kvlistValue"}, [&](Writer& map) {
      for (const auto& member : value.as_map())
        write_member(map, {1, "values", kRepeated}, member, max_length);
    });
  } else if (value.is_bytes()) {
    out.bytes({7, "bytesValue"}, value.as_bytes().substr(0, max_length));
  } else if (value.is_timestamp()) {
    out.string({1, "stringValue"}, format_timestamp(value.as_timestamp()));
  } else if (value.is_duration()) {
    out.string({1, "stringValue"}, format_duration(value.as_duration()));
  } else if (!value.is_null()) {
    out.string({1, "stringValue"}, first_characters(to_text(value), max_length));
  }
}

void write_member(Writer& out, Field field, const Map::Entry& member, std::size_t max_length) {
  out.message(field, [&](Writer& pair) {
    pair.string({1, "key"}, to_text(member.key));
    pair.message({2, "value"}, [&](Writer& any) { write_value(any, member.value, max_length); });
  });
}

/// In every message the count of those that are left out is the next field.
void write_attributes(Writer& out, std::uint32_t number, const Map& attributes,
                      const AttributeLimits& limits) {
  std::size_t seen = 0;
  for (const auto& member : attributes) {
    if (++seen <= limits.count) write_member(out, {number, "attributes", kRepeated}, member, limits.length);
  }
  if (seen > limits.count) out.uint32({number + 1, "droppedAttributesCount"}, seen - limits.count);
}

/// With the members for which a LogRecord has no field.
Map attributes_of(const logging::Record& record) {
  Map attributes;
  const auto add = [&attributes](std::string_view name, const Value& value) {
    if (!value.is_null() && value != "") attributes.set(name, value);
  };
  add("exception.type", record.error["type"]);
  add("exception.message", record.error["message"]);
  add("exception.stacktrace", record.error["at"]);
  add("ebb.exception.cause", record.error["cause"]);
  add("ebb.resource.kind", record.origin.kind);
  add("ebb.resource.name", record.origin.name);
  add("ebb.module", record.origin.module);
  add("ebb.import", record.origin.scope);
  for (const auto& [name, value] : record.attributes) attributes.set(name, value);
  return attributes;
}

Rejection decode_protobuf_response(std::string_view body) {
  using protozero::pbf_wire_type;
  protozero::pbf_reader response{body.data(), body.size()};
  Rejection rejection;
  if (!response.next(1, pbf_wire_type::length_delimited)) return rejection;
  const protozero::pbf_reader partial_success = response.get_message();
  if (auto count = partial_success; count.next(1, pbf_wire_type::varint))
    rejection.count = count.get_uint64();
  if (auto message = partial_success; message.next(2, pbf_wire_type::length_delimited))
    rejection.message = message.get_string();
  return rejection;
}

Rejection decode_json_response(Signal signal, std::string_view body) {
  const Value partial_success = parse_json(body)["partialSuccess"];
  const Value& count = partial_success[signal == Signal::Traces ? "rejectedSpans" : "rejectedLogRecords"];
  const Value& message = partial_success["errorMessage"];
  return {count.is_null() ? 0 : std::stoull(to_text(count)), message.is_null() ? "" : to_text(message)};
}

}  // namespace

std::string encode_span(const SignalSettings& settings, const telemetry::SpanRecord& span) {
  return Writer::encode(settings.endpoint.protocol, [&](Writer& out) {
    out.id({1, "traceId"}, trace_id_bytes(span.trace));
    out.id({2, "spanId"}, id_bytes(span.trace.span));
    if (span.trace.parent_span != 0) out.id({4, "parentSpanId"}, id_bytes(span.trace.parent_span));
    out.string({5, "name"}, span.name);
    out.uint32({6, "kind"}, static_cast<std::uint32_t>(span.kind));
    out.fixed64({7, "startTimeUnixNano"}, unix_nanos(span.start));
    out.fixed64({8, "endTimeUnixNano"}, unix_nanos(span.end));
    write_attributes(out, 9, span.attributes, settings.limits);
    if (span.link) {
      out.message({13, "links", kRepeated}, [&](Writer& link) {
        link.id({1, "traceId"}, trace_id_bytes(span.link));
        link.id({2, "spanId"}, id_bytes(span.link.span));
      });
    }
    if (span.failure) {
      out.message({15, "status"}, [&](Writer& status) {
        status.string({2, "message"}, *span.failure);
        status.uint32({3, "code"}, kStatusError);
      });
    }
    out.fixed32({16, "flags"}, span.trace.sampled ? 1 : 0);
  });
}

std::string encode_log_record(const SignalSettings& settings, const logging::Record& record) {
  return Writer::encode(settings.endpoint.protocol, [&](Writer& out) {
    out.fixed64({1, "timeUnixNano"}, unix_nanos(record.time));
    out.uint32({2, "severityNumber"}, static_cast<std::uint32_t>(record.level));
    out.string({3, "severityText"}, logging::name_of(record.level));
    out.message({5, "body"}, [&](Writer& any) { any.string({1, "stringValue"}, record.message); });
    write_attributes(out, 6, attributes_of(record), settings.limits);
    if (record.trace) {
      out.fixed32({8, "flags"}, record.trace.sampled ? 1 : 0);
      out.id({9, "traceId"}, trace_id_bytes(record.trace));
      out.id({10, "spanId"}, id_bytes(record.trace.span));
    }
    out.fixed64({11, "observedTimeUnixNano"}, unix_nanos(record.time));
  });
}

std::string encode_request(const SignalSettings& settings, const Map& resource,
                           std::span<const std::string> records) {
  const bool are_spans = settings.signal == Signal::Traces;
  const auto write_resource = [&](Writer& out) {
    for (const auto& member : resource)
      write_member(out, {1, "attributes", kRepeated}, member, std::string::npos);
  };
  const auto write_scope_with_records = [&](Writer& out) {
    out.message({1, "scope"}, [](Writer& scope) { scope.string({1, "name"}, "ebb"); });
    for (const std::string& record : records)
      out.encoded({2, are_spans ? "spans" : "logRecords", kRepeated}, record);
  };
  return Writer::encode(settings.endpoint.protocol, [&](Writer& request) {
    request.message({1, are_spans ? "resourceSpans" : "resourceLogs", kRepeated}, [&](Writer& out) {
      out.message({1, "resource"}, write_resource);
      out.message({2, are_spans ? "scopeSpans" : "scopeLogs", kRepeated}, write_scope_with_records);
    });
  });
}

Rejection decode_response(const SignalSettings& settings, std::string_view body) {
  try {
    return settings.endpoint.protocol == Protocol::Json ? decode_json_response(settings.signal, body)
                                                        : decode_protobuf_response(body);
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace ebb::otlp
