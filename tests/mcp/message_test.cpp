#include "mcp/message.hpp"

#include <gmock/gmock.h>

#include "ebb/error.hpp"

namespace ebb::mcp {
namespace {

std::string answer_of(std::string_view string) {
  return R"({"jsonrpc":"2.0","id":1,"result":")" + std::string{string} + "\"}";
}

TEST(Message, RepairsTextInItsValueAlone) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"(a\ud83d)", "a\uFFFD"},
      {R"(\uDE00b\ud83d\n)", "\uFFFDb\uFFFD\n"},
      {R"(\ud83d\ud83d\ude00\ude00)", "\uFFFD\U0001F600\uFFFD"},
      {R"(\\ud83d\\\ud83d)", "\\ud83d\\\uFFFD"},
      {"\xFF\\ud83d", "\uFFFD\uFFFD"}};
  for (const auto& [written, read] : cases) {
    const Message message = Message::parse(answer_of(written));
    EXPECT_EQ(message.result(), Value{read});
    EXPECT_EQ(message.text(), answer_of(written));
    EXPECT_TRUE(message.was_repaired());
  }
  EXPECT_FALSE(Message::parse(answer_of(R"(\ud83d\ude00\ufffd\\ud83d)")).was_repaired());
}

TEST(Message, RefusesWhatIsNone) {
  for (const char* text :
       {"", "\\", "\"\\ud83", "7", "{}", R"({"jsonrpc":"2.0","id":1})", R"({"method":"ping"})"}) {
    EXPECT_THROW(Message::parse(text), Error) << text;
  }
}

TEST(Message, IsOneLineWithoutAByteOrderMark) {
  EXPECT_EQ(Message::parse("\xEF\xBB\xBF{\"jsonrpc\":\"2.0\",\r\n\"method\":\"a\"}").text(),
            R"({"jsonrpc":"2.0",  "method":"a"})");
}

TEST(Message, RefusesABatchOrTakesItApart) {
  const std::string batch = "[" + answer_of("a") + "," + answer_of("b") + "]";
  EXPECT_THAT([&] { Message::parse(batch); }, testing::ThrowsMessage<Error>(testing::HasSubstr("batch")));
  const std::vector<Message> messages = Message::parse_all(batch);
  ASSERT_EQ(messages.size(), 2U);
  EXPECT_EQ(messages[1].text(), answer_of("b"));
}

}  // namespace
}  // namespace ebb::mcp
