// What `/chat/completions` answers, whole or in chunks, as a model's answer.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "modules/ai-openai/endpoint.hpp"

namespace ebb::modules::ai_openai {

/// Its methods throw ERR_OPENAI_RESPONSE.
class ChatAnswer {
 public:
  explicit ChatAnswer(const Endpoint& endpoint) : endpoint_{endpoint} {}

  // Each gives the text that it brings.
  std::string add_completion(const Value& completion);
  std::string add_chunk(const Value& chunk);

  bool has_finished() const { return !finish_reason_.is_null(); }
  /// A `{id, name, arguments}` for each.
  List tool_calls() const;
  Map usage() const;
  std::string_view finish_reason() const;

 private:
  struct ToolCall {
    std::string id;
    std::string name;
    std::string arguments;
  };

  /// `member` is where a choice has its message.
  std::string add(const Value& answer, std::string_view member);
  void add_to_call(const Value& piece, std::int64_t place);
  Value arguments_of(const ToolCall& call) const;
  std::string_view text_of(const Value& field) const;

  const Endpoint& endpoint_;
  /// Some servers give all calls of a stream one place, or none, so a place may have several.
  std::map<std::int64_t, std::vector<ToolCall>> calls_;
  std::size_t call_count_ = 0;
  Value usage_;
  Value finish_reason_;
};

}  // namespace ebb::modules::ai_openai
