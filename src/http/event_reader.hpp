// Reads server-sent events (text/event-stream), as the HTML standard defines them.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace ebb::http {

class EventReader {
 public:
  struct Event {
    std::string type;
    /// Its data lines, joined by line feeds. It may be empty.
    std::string data;
  };
  /// Gives each piece of the body, cut anywhere, and then nothing. It may wait and throw.
  using Source = std::function<std::optional<std::string>()>;

  EventReader(Source source, std::size_t longest_event)
      : source_{std::move(source)}, longest_event_{longest_event} {}

  /// Nothing at the end, where an event that was cut short is dropped. Throws ERR_EVENT_TOO_LARGE, and what
  /// the source throws.
  std::optional<Event> next();

  /// The latest id of a whole event, with or without data. Empty if there is none.
  const std::string& last_id() const { return last_id_; }
  /// How long the server has asked a client to wait before it connects again.
  std::optional<std::chrono::milliseconds> retry() const { return retry_; }

 private:
  /// False at the end.
  bool read_line(std::size_t longest);
  void take_field(std::string_view line, Event& event);

  Source source_;
  std::size_t longest_event_;

  std::string piece_;
  std::size_t read_ = 0;
  std::string line_;
  bool is_first_line_ = true;
  bool follows_carriage_return_ = false;

  std::string id_;
  std::string last_id_;
  std::optional<std::chrono::milliseconds> retry_;
};

}  // namespace ebb::http
