#include "http/event_reader.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include "ebb/error.hpp"
#include "value/parse_number.hpp"
#include "value/text.hpp"

namespace ebb::http {

std::optional<EventReader::Event> EventReader::next() {
  Event event;
  while (read_line(longest_event_ - event.data.size())) {
    if (!line_.empty()) {
      take_field(line_, event);
      continue;
    }
    last_id_ = id_;
    if (!event.data.empty()) {
      event.data.pop_back();
      if (event.type.empty()) event.type = "message";
      return event;
    }
    event.type.clear();
  }
  return std::nullopt;
}

bool EventReader::read_line(std::size_t longest) {
  line_.clear();
  for (;;) {
    while (read_ == piece_.size()) {
      std::optional<std::string> piece = source_();
      if (!piece) return false;
      piece_ = std::move(*piece);
      read_ = 0;
    }
    if (std::exchange(follows_carriage_return_, false) && piece_[read_] == '\n') {
      ++read_;
      continue;
    }
    const std::string_view rest = std::string_view{piece_}.substr(read_);
    const auto end = std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; });
    const auto length = static_cast<std::size_t>(end - rest.begin());
    if (line_.size() + length > longest) {
      throw Error{"ERR_EVENT_TOO_LARGE",
                  fmt::format("an event has more than {} bytes, which is the limit", longest_event_)};
    }
    line_.append(rest, 0, length);
    read_ += length;
    if (end != rest.end()) break;
  }
  follows_carriage_return_ = piece_[read_++] == '\r';
  if (std::exchange(is_first_line_, false)) line_ = std::string{without_byte_order_mark(line_)};
  return true;
}

// A comment is a field with no name.
void EventReader::take_field(std::string_view line, Event& event) {
  const std::string_view name = line.substr(0, line.find(':'));
  std::string_view value = line.substr(std::min(name.size() + 1, line.size()));
  if (value.starts_with(' ')) value.remove_prefix(1);

  if (name == "data") {
    event.data.append(value).push_back('\n');
  } else if (name == "event") {
    event.type = value;
  } else if (name == "id" && value.find('\0') == std::string_view::npos) {
    id_ = value;
  } else if (name == "retry") {
    if (const auto delay = parse_number<std::uint32_t>(value)) retry_ = std::chrono::milliseconds{*delay};
  }
}

}  // namespace ebb::http
