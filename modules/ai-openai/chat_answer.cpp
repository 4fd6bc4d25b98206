#include "modules/ai-openai/chat_answer.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "value/json_limits.hpp"
#include "value/text.hpp"

namespace ebb::modules::ai_openai {
namespace {

constexpr std::size_t kMostToolCalls = 1024;
constexpr std::size_t kMostValuesInArguments = 1'000'000;

/// Null if there is none. With the option `n` there are others, which no result has a place for.
Value first_choice_in(const Value& answer) {
  if (!answer["choices"].is_list()) return {};
  const List& choices = answer["choices"].as_list();
  const auto* first = std::ranges::find_if(
      choices, [](const Value& choice) { return choice["index"].is_null() || choice["index"] == 0; });
  return first == choices.end() ? Value{} : *first;
}

std::int64_t count_or(const Value& count, std::int64_t fallback) {
  return count.is_int() && std::in_range<std::uint32_t>(count.as_int()) ? count.as_int() : fallback;
}

}  // namespace

std::string ChatAnswer::add_completion(const Value& completion) {
  if (!first_choice_in(completion)["message"].is_map()) throw endpoint_.bad_answer("has no message");
  return add(completion, "message");
}

std::string ChatAnswer::add_chunk(const Value& chunk) { return add(chunk, "delta"); }

std::string ChatAnswer::add(const Value& answer, std::string_view member) {
  const Value choice = first_choice_in(answer);
  const Value& message = choice[member];
  if (answer["usage"].is_map()) usage_ = answer["usage"];
  if (choice["finish_reason"].is_string()) finish_reason_ = choice["finish_reason"];
  std::int64_t place = 0;
  for (const Value& piece : message["tool_calls"].is_list() ? message["tool_calls"].as_list() : List{}) {
    add_to_call(piece, member == "delta" ? count_or(piece["index"], place) : place);
    ++place;
  }
  return fmt::format("{}{}", text_of(message["content"]), text_of(message["refusal"]));
}

void ChatAnswer::add_to_call(const Value& piece, std::int64_t place) {
  const std::string_view id = text_of(piece["id"]);
  const std::string_view name = text_of(piece["function"]["name"]);
  const auto is_other_than = [&](const ToolCall& last) {
    return !name.empty() && !last.name.empty() && (name != last.name || (!id.empty() && id != last.id));
  };
  std::vector<ToolCall>& calls = calls_[place];
  if (calls.empty() || is_other_than(calls.back())) {
    if (++call_count_ > kMostToolCalls)
      throw endpoint_.bad_answer(fmt::format("calls more than {} tools", kMostToolCalls));
    calls.emplace_back();
  }
  ToolCall& call = calls.back();
  if (call.id.empty()) call.id = id;
  if (call.name.empty()) call.name = name;
  call.arguments += text_of(piece["function"]["arguments"]);
}

std::string_view ChatAnswer::text_of(const Value& field) const {
  if (field.is_null()) return {};
  if (!field.is_string())
    throw endpoint_.bad_answer(fmt::format("has a {} where text belongs", field.type_name()));
  return field.as_string();
}

List ChatAnswer::tool_calls() const {
  List calls;
  for (const ToolCall& call : calls_ | std::views::values | std::views::join) {
    const std::string id = call.id.empty() ? fmt::format("call_{}", calls.size()) : call.id;
    calls.push_back(Map{{"id", id}, {"name", call.name}, {"arguments", arguments_of(call)}});
  }
  return calls;
}

Value ChatAnswer::arguments_of(const ToolCall& call) const {
  // Empty arguments are none, unless the answer was cut off before them.
  if (trim(call.arguments).empty() && finish_reason_ != "length") return Map{};
  std::string fault = "it is another value";
  try {
    Value arguments = parse_json_within(call.arguments, kMostValuesInArguments);
    if (arguments.is_map()) return arguments;
  } catch (const Error& error) {
    fault = error.message();
  }
  throw endpoint_.bad_answer(
      fmt::format("calls the tool '{}' with arguments that are no JSON object: {}", call.name, fault));
}

Map ChatAnswer::usage() const {
  const std::int64_t prompt = count_or(usage_["prompt_tokens"], 0);
  const std::int64_t completion = count_or(usage_["completion_tokens"], 0);
  return {{"promptTokens", prompt},
          {"completionTokens", completion},
          {"totalTokens", count_or(usage_["total_tokens"], prompt + completion)}};
}

std::string_view ChatAnswer::finish_reason() const {
  if (finish_reason_ == "stop") return "stop";
  if (finish_reason_ == "length") return "length";
  if (finish_reason_ == "content_filter") return "content-filter";
  return finish_reason_ == "tool_calls" || finish_reason_ == "function_call" ? "tool-calls" : "other";
}

}  // namespace ebb::modules::ai_openai
