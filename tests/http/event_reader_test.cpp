#include "http/event_reader.hpp"

#include <vector>

#include <gtest/gtest.h>

#include "ebb/error.hpp"

namespace ebb::http {
namespace {

EventReader reader_of(std::string text, std::size_t piece_size, std::size_t longest_event = 100) {
  auto source = [text = std::move(text), piece_size]() mutable -> std::optional<std::string> {
    if (text.empty()) return std::nullopt;
    std::string piece = text.substr(0, piece_size);
    text.erase(0, piece_size);
    return piece;
  };
  return {std::move(source), longest_event};
}

std::vector<std::string> events_in(EventReader& reader) {
  std::vector<std::string> events;
  while (const auto event = reader.next()) events.push_back(event->type + "=" + event->data);
  return events;
}

TEST(EventReader, ReadsTheSameWhereverTheBodyIsCut) {
  const std::string body =
      "\xEF\xBB\xBF"
      "data: one\r\ndata:  two\r\n\r\n"
      ": a comment\n\nevent: forgotten\n\n"
      "event:tick\rdata\r\r"
      "id: 7\nretry: 250\nretry: soon\nother: x\ndata:a:b\n\n"
      "id: 8\n\n"
      "id: 9\ndata: cut short\n";
  for (std::size_t size = 1; size <= body.size(); ++size) {
    EventReader reader = reader_of(body, size);
    EXPECT_EQ(events_in(reader), (std::vector<std::string>{"message=one\n two", "tick=", "message=a:b"}));
    EXPECT_EQ(reader.last_id(), "8");
    EXPECT_EQ(reader.retry(), std::chrono::milliseconds{250});
  }
}

TEST(EventReader, BoundsAnEventAndNotTheStream) {
  std::string events;
  std::string lines;
  for (int count = 0; count < 50; ++count) {
    events += "data: 123456789\n\n";
    lines += "data: 123456789\n";
  }
  EventReader many = reader_of(events, 7);
  EXPECT_EQ(events_in(many).size(), 50U);
  EXPECT_THROW(reader_of(lines, 7).next(), Error);
  EXPECT_THROW(reader_of(std::string(101, 'x'), 7).next(), Error);
}

}  // namespace
}  // namespace ebb::http
