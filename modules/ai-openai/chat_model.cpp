#include <deque>

#include <fmt/format.h>

#include "ebb/stream.hpp"
#include "http/event_reader.hpp"
#include "modules/ai-openai/chat_answer.hpp"
#include "modules/ai-openai/chat_request.hpp"
#include "modules/ai-openai/controllers.hpp"
#include "modules/ai/providers.hpp"
#include "value/text.hpp"

namespace ebb::modules::ai_openai {
namespace {

constexpr std::string_view kChatPath = "/chat/completions";

/// The request goes out when the first part is read. A failure is the last part, unless the reader has gone.
class ChatStream final : public Stream {
 public:
  ChatStream(std::shared_ptr<Endpoint> endpoint, std::string body)
      : endpoint_{std::move(endpoint)}, body_{std::move(body)} {}

  std::optional<Value> next() override {
    try {
      while (parts_.empty() && !has_ended_) read_event();
    } catch (const Error& error) {
      close();
      if (InvokeContext::current().cancellation().is_cancelled()) throw;
      return ai::error_part(error);
    }
    if (parts_.empty()) return std::nullopt;
    Value part = std::move(parts_.front());
    parts_.pop_front();
    return part;
  }

  void close() override {
    has_ended_ = true;
    parts_.clear();
    response_.reset();
  }

 private:
  void read_event() {
    if (!response_) response_ = endpoint_->post(kChatPath, "application/json", std::move(body_));
    const std::optional<http::EventReader::Event> event = events_.next();
    if (!event && !answer_.has_finished()) throw endpoint_->bad_answer("ended before the model had finished");
    if (!event || trim(event->data) == "[DONE]") return finish();
    if (event->data.empty()) return;
    if (std::string text = answer_.add_chunk(endpoint_->parse_answer(event->data)); !text.empty())
      parts_.emplace_back(Map{{"type", "text-delta"}, {"delta", text}});
  }

  std::optional<std::string> read_piece() {
    auto piece = response_->read_piece(io::after(kPatience), InvokeContext::current().cancellation());
    bytes_read_ += piece ? piece->size() : 0;
    if (bytes_read_ <= http::kMaxResponseBytes) return piece;
    throw Error{"ERR_HTTP_RESPONSE_TOO_LARGE",
                fmt::format("the model's answer is over {} MiB", http::kMaxResponseBytes >> 20)};
  }

  // The arguments of a call come in pieces, so they are known only now.
  void finish() {
    close();
    for (const Value& call : answer_.tool_calls())
      parts_.emplace_back(Map{{"type", "tool-call"}, {"toolCall", call}});
    parts_.emplace_back(
        Map{{"type", "finish"}, {"usage", answer_.usage()}, {"finishReason", answer_.finish_reason()}});
  }

  std::shared_ptr<Endpoint> endpoint_;
  std::string body_;
  std::optional<http::ClientResponse> response_;
  std::size_t bytes_read_ = 0;
  http::EventReader events_{[this] { return read_piece(); }, http::kMaxResponseBytes};
  ChatAnswer answer_{*endpoint_};
  std::deque<Value> parts_;
  bool has_ended_ = false;
};

class ChatModel final : public ai::StreamingModel {
 public:
  explicit ChatModel(ResourceContext& ctx) : endpoint_{std::make_shared<Endpoint>(ctx)} {}

  Chain init(ResourceContext& ctx) override { return endpoint_->keep_connections(ctx); }
  Value provide(ResourceContext&) override { return snapshot(); }
  Map snapshot() const override { return endpoint_->snapshot(); }

  Value invoke(ResourceContext&, const Value& request) override {
    Map body = body_for(request);
    body.erase("stream");
    const std::string bytes =
        Endpoint::read_body(endpoint_->post(kChatPath, "application/json", to_json(body)));
    ChatAnswer answer{*endpoint_};
    const std::string text = answer.add_completion(endpoint_->parse_answer(bytes));
    return Map{{"text", text},
               {"usage", answer.usage()},
               {"finishReason", answer.finish_reason()},
               {"toolCalls", answer.tool_calls()}};
  }

  Value stream(const Value& request) override {
    Map body = body_for(request);
    body.set("stream", true);
    if (!body.contains("stream_options")) body.set("stream_options", Map{{"include_usage", true}});
    return Value::object(std::make_shared<ChatStream>(endpoint_, to_json(body)));
  }

 private:
  Map body_for(const Value& request) const {
    return chat_request(endpoint_->parameters_with(request["options"]), request);
  }

  std::shared_ptr<Endpoint> endpoint_;
};

}  // namespace

void add_chat_model(Registry& registry) { registry.add_controller<ChatModel>("ai-openai/OpenaiModel"); }

}  // namespace ebb::modules::ai_openai
