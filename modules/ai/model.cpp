#include "modules/ai/model.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "ebb/stream.hpp"
#include "kernel/hosts/named_methods.hpp"
#include "modules/ai/providers.hpp"

namespace ebb::modules::ai {
namespace {

constexpr std::array kFinishReasons{"stop", "length", "content-filter", "error", "tool-calls", "other"};
/// Small enough that no sum overflows, and that a double holds it exactly.
constexpr double kMostTokens = 1e12;

bool is_token_count(const Value& count) {
  const bool is_in_range = count.is_number() && count.as_double() >= 0 && count.as_double() <= kMostTokens;
  return is_in_range && count == static_cast<std::int64_t>(count.as_double());
}

bool is_tool_call(const Value& call) {
  return call["id"].is_string() && call["name"].is_string() && call["arguments"].is_map();
}

// Each of these says what is wrong, or nothing.

std::string_view fault_of_ending(const Value& ending) {
  for (const char* count : {"promptTokens", "completionTokens", "totalTokens"}) {
    if (!is_token_count(ending["usage"][count]))
      return "`usage` needs the counts `promptTokens`, `completionTokens` and `totalTokens`";
  }
  const auto is_given = [&](const char* reason) { return ending["finishReason"] == reason; };
  return std::ranges::any_of(kFinishReasons, is_given) ? "" : "`finishReason` is none of the known ones";
}

std::string_view fault_of_answer(const Value& answer) {
  if (!answer["text"].is_string()) return "`text` is not a string";
  const Value& calls = answer["toolCalls"];
  if (!calls.is_null() && !(calls.is_list() && std::ranges::all_of(calls.as_list(), is_tool_call)))
    return "`toolCalls` is not a list of {id, name, arguments}";
  if (calls.is_null() && answer["finishReason"] == "tool-calls")
    return "`finishReason` is `tool-calls`, but there are no `toolCalls`";
  return fault_of_ending(answer);
}

std::string_view fault_of_part(const Value& part) {
  const Value& type = part["type"];
  if (type == "text-delta") return part["delta"].is_string() ? "" : "a `delta` is not a string";
  if (type == "tool-call")
    return is_tool_call(part["toolCall"]) ? "" : "a `toolCall` is not {id, name, arguments}";
  if (type == "error") return part["error"]["message"].is_string() ? "" : "an `error` has no `message`";
  return type == "finish" ? fault_of_ending(part) : "a part of its stream has an unknown `type`";
}

void require_no_fault(std::string_view model, std::string_view fault) {
  if (fault.empty()) return;
  throw Error{"ERR_CONTRACT_VIOLATION",
              fmt::format("the answer of the model '{}' is wrong: {}", model, fault)};
}

/// Passes on a model's parts up to its last, and refuses those of another form.
class CheckedParts final : public Stream {
 public:
  CheckedParts(std::string model, Value parts) : model_{std::move(model)}, parts_{std::move(parts)} {
    require_no_fault(model_, parts_.object_if<Stream>() ? "" : "it is not a stream");
  }

  std::optional<Value> next() override {
    if (parts_.is_null()) return std::nullopt;
    try {
      Value part = as_read([&] {
        std::optional<Value> given = parts_.object_if<Stream>()->next();
        require_no_fault(model_, given ? fault_of_part(*given) : "its stream ended without a `finish`");
        return *std::move(given);
      });
      if (part["type"] == "finish" || part["type"] == "error") close();
      return part;
    } catch (...) {
      close();
      throw;
    }
  }

  void close() override {
    if (const Value parts = std::exchange(parts_, {}); !parts.is_null()) parts.object_if<Stream>()->close();
  }

 private:
  std::string model_;
  Value parts_;
};

Value parts_of(const Value& answer) {
  List parts;
  if (answer["text"] != "") parts.push_back(Map{{"type", "text-delta"}, {"delta", answer["text"]}});
  if (answer["toolCalls"].is_list()) {
    for (const Value& call : answer["toolCalls"].as_list())
      parts.push_back(Map{{"type", "tool-call"}, {"toolCall", call}});
  }
  parts.push_back(
      Map{{"type", "finish"}, {"usage", answer["usage"]}, {"finishReason", answer["finishReason"]}});
  return make_stream([parts, read = std::size_t{0}]() mutable {
    return read < parts.size() ? std::optional{parts[read++]} : std::nullopt;
  });
}

Value inputs_of(const Request& request) {
  Map inputs{{"messages", request.messages}, {"options", request.options}};
  if (!request.tools.empty()) inputs.set("tools", request.tools);
  return inputs;
}

List with_instructions(List messages, const Value& system) {
  if (system.is_null()) return messages;
  const Value instructions = Map{{"role", "system"}, {"content", system}};
  if (messages[0]["role"] == "system") {
    messages.set(0, instructions);
    return messages;
  }
  List all{instructions};
  for (const Value& message : messages) all.push_back(message);
  return all;
}

}  // namespace

void Usage::add(const Value& usage) {
  prompt_tokens += usage["promptTokens"].as_int();
  completion_tokens += usage["completionTokens"].as_int();
  total_tokens += usage["totalTokens"].as_int();
}

Map Usage::tokens() const {
  return {{"promptTokens", prompt_tokens},
          {"completionTokens", completion_tokens},
          {"totalTokens", total_tokens}};
}

Map Usage::billed() const {
  Map usage = tokens();
  usage.set("unit", "tokens");
  usage.set("total", total_tokens);
  return usage;
}

Map merge_options(const Value& own, const Value& of_call) {
  Map options = own.is_map() ? own.as_map() : Map{};
  if (!of_call.is_map()) return options;
  for (const auto& [name, value] : of_call.as_map()) options.set(name, value);
  return options;
}

Model::Model(const ResourceContext& ctx)
    : owner_{ctx.name()},
      model_{ctx.config()["model"].ref()},
      system_{ctx.config()["system"].value()},
      options_{ctx.config()["options"].value()} {}

Request Model::request_for(const Value& inputs) const {
  const Value& prompt = inputs["prompt"];
  const Value& messages = inputs["messages"];
  if (prompt.is_null() == messages.is_null()) {
    throw Error{"ERR_INVALID_INPUT", fmt::format("'{}' needs either `prompt` or `messages`, but was given {}",
                                                 owner_, prompt.is_null() ? "neither" : "both")};
  }
  List conversation =
      prompt.is_null() ? messages.as_list() : List{Map{{"role", "user"}, {"content", prompt}}};
  if (conversation.empty())
    throw Error{"ERR_INVALID_INPUT", fmt::format("'{}' needs at least one message in `messages`", owner_)};
  return {with_instructions(std::move(conversation), inputs["system"].is_null() ? system_ : inputs["system"]),
          merge_options(options_, inputs["options"])};
}

Value Model::ask(const Request& request) const {
  Value answer = as_read([&] { return model_.invoke(inputs_of(request)); });
  require_no_fault(model_.name(), fault_of_answer(answer));
  return answer;
}

Value Model::stream(const Request& request) const {
  return Value::object(std::make_shared<CheckedParts>(model_.name(), open_stream(request)));
}

Value Model::open_stream(const Request& request) const {
  if (auto* own = model_.as_if<StreamingModel>()) return own->stream(inputs_of(request));
  auto* hosted = model_.as_if<kernel::hosts::NamedMethods>();
  if (!hosted || !hosted->has("stream")) return parts_of(ask(request));
  return as_read([&] { return hosted->call("stream", inputs_of(request)); });
}

void Model::log_usage(const Logger& log, const Usage& usage, const Value& finish_reason, Map more) {
  more.set("gen_ai.usage.input_tokens", usage.prompt_tokens);
  more.set("gen_ai.usage.output_tokens", usage.completion_tokens);
  more.set("gen_ai.response.finish_reasons", List{finish_reason});
  log.log(LogLevel::Info, "the model has answered", more);
}

}  // namespace ebb::modules::ai
