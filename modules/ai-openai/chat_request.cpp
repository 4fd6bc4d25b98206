#include "modules/ai-openai/chat_request.hpp"

#include <vector>

#include <fmt/format.h>

#include "ebb/error.hpp"
#include "ebb/text.hpp"

namespace ebb::modules::ai_openai {
namespace {

Value wire_part(const Value& part) {
  if (part["type"] == "text") return Map{{"type", "text"}, {"text", part["text"]}};
  const Value& data = part["data"];
  if (!data.is_bytes() && !data.is_string())
    throw Error{"ERR_INVALID_INPUT", "the `data` of a picture must be bytes, or text in base64"};
  const std::string base64 = data.is_bytes() ? encode_base64(data.as_bytes()) : std::string{data.as_string()};
  const std::string url = fmt::format("data:{};base64,{}", part["mediaType"].as_string(), base64);
  return Map{{"type", "image_url"}, {"image_url", Map{{"url", url}}}};
}

Value content_with_pictures(const Value& content) {
  if (!content.is_list()) return content;
  List parts;
  for (const Value& part : content.as_list()) parts.push_back(wire_part(part));
  return parts;
}

/// Only a user's message can hold a picture.
std::string text_in(const Value& content) {
  if (!content.is_list()) return std::string{content.as_string()};
  std::vector<std::string_view> texts;
  for (const Value& part : content.as_list()) {
    if (part["type"] == "text") texts.push_back(part["text"].as_string());
  }
  return fmt::to_string(fmt::join(texts, "\n"));
}

Value assistant_message(const Value& message) {
  const std::string text = text_in(message["content"]);
  const Value& calls = message["toolCalls"];
  if (!calls.is_list() || calls.as_list().empty()) return Map{{"role", "assistant"}, {"content", text}};
  List wire_calls;
  for (const Value& call : calls.as_list()) {
    const Map function{{"name", call["name"]}, {"arguments", to_json(call["arguments"])}};
    wire_calls.push_back(Map{{"id", call["id"]}, {"type", "function"}, {"function", function}});
  }
  return Map{{"role", "assistant"}, {"content", text.empty() ? Value{} : text}, {"tool_calls", wire_calls}};
}

/// Adds the tool's pictures to `pictures`.
Value tool_message(const Value& message, List& pictures) {
  const Value& content = message["content"];
  const std::size_t earlier = pictures.size();
  for (const Value& part : content.is_list() ? content.as_list() : List{}) {
    if (part["type"] == "image") pictures.push_back(wire_part(part));
  }
  std::string text = text_in(content);
  if (text.empty() && pictures.size() > earlier) text = "The result is an image, in the user's next message.";
  return Map{{"role", "tool"}, {"tool_call_id", message["toolCallId"]}, {"content", text}};
}

List wire_messages(const List& messages) {
  List wire;
  // Nothing may come between the results of one turn's tools, so their pictures follow the last.
  List pictures;
  const auto show_pictures = [&] {
    if (!pictures.empty()) wire.push_back(Map{{"role", "user"}, {"content", std::exchange(pictures, {})}});
  };
  for (const Value& message : messages) {
    const Value& role = message["role"];
    if (role == "tool") {
      wire.push_back(tool_message(message, pictures));
      continue;
    }
    show_pictures();
    if (role == "assistant") {
      wire.push_back(assistant_message(message));
    } else {
      const Value& content = message["content"];
      wire.push_back(Map{{"role", role},
                         {"content", role == "user" ? content_with_pictures(content) : text_in(content)}});
    }
  }
  show_pictures();
  return wire;
}

}  // namespace

Map chat_request(Map parameters, const Value& request) {
  parameters.set("messages", wire_messages(request["messages"].as_list()));
  if (!request["tools"].is_list()) return parameters;
  List tools;
  for (const Value& tool : request["tools"].as_list())
    tools.push_back(Map{{"type", "function"}, {"function", tool}});
  parameters.set("tools", std::move(tools));
  return parameters;
}

}  // namespace ebb::modules::ai_openai
