#include <fmt/format.h>

#include "modules/ai-openai/controllers.hpp"
#include "modules/ai-openai/endpoint.hpp"
#include "modules/ai-openai/form.hpp"
#include "value/parse_number.hpp"
#include "value/text.hpp"

namespace ebb::modules::ai_openai {
namespace {

/// Says what is wrong, or nothing.
std::string_view fault_of_request(const Value& request) {
  const Value& intent = request["intent"];
  if (!intent.is_null() && intent != "edit" && intent != "inpaint" && intent != "variation")
    return "knows only the intents `edit`, `inpaint` and `variation`";
  if (!intent.is_null() && request["images"].is_null()) return "needs `images` for this intent";
  const bool has_mask = !request["mask"].is_null();
  if (intent == "variation") return has_mask ? "takes no `mask` for a variation" : "";
  if (intent == "inpaint" && !has_mask) return "needs a `mask` to inpaint";
  return request["prompt"].is_null() || request["prompt"] == "" ? "needs a `prompt`" : "";
}

Form form_of(const Map& parameters, const Value& request) {
  Form form;
  const auto add_picture = [&](std::string_view name, const Value& picture) {
    form.add_file(name, picture["mediaType"].as_string(), picture["data"].as_bytes());
  };
  for (const auto& [name, value] : parameters) {
    if (!value.is_null()) form.add_text(name.as_string(), to_text(value));
  }
  const List& pictures = request["images"].as_list();
  for (const Value& picture : pictures) add_picture(pictures.size() == 1 ? "image" : "image[]", picture);
  if (!request["mask"].is_null()) add_picture("mask", request["mask"]);
  return form;
}

bool is_refusal_of_content(const Error& error) {
  const Value& code = error.data()["body"]["error"]["code"];
  return code == "moderation_blocked" || code == "content_policy_violation" || code == "content_filter";
}

/// From a `size` such as `1024x1536`. Any other, such as `auto`, adds nothing.
void add_dimensions(Map& picture, const Value& size) {
  const std::string text = to_text(size);
  const std::size_t cross = text.find('x');
  if (cross == std::string::npos) return;
  const int width = parse_number<int>(std::string_view{text}.substr(0, cross)).value_or(0);
  const int height = parse_number<int>(std::string_view{text}.substr(cross + 1)).value_or(0);
  if (width < 1 || height < 1) return;
  picture.set("width", width);
  picture.set("height", height);
}

Map image_usage_of(const Value& usage) {
  Map details = usage.as_map();
  details.erase("total_tokens");
  return {{"unit", "tokens"}, {"total", usage["total_tokens"]}, {"details", std::move(details)}};
}

class ImageModel final : public Controller {
 public:
  explicit ImageModel(ResourceContext& ctx) : endpoint_{ctx} {}

  Chain init(ResourceContext& ctx) override { return endpoint_.keep_connections(ctx); }
  Value provide(ResourceContext&) override { return snapshot(); }
  Map snapshot() const override { return endpoint_.snapshot(); }

  Value invoke(ResourceContext& ctx, const Value& request) override {
    if (const std::string_view fault = fault_of_request(request); !fault.empty())
      throw Error{"ERR_INVALID_INPUT", fmt::format("the model '{}' {}", ctx.name(), fault)};
    const Map parameters = parameters_for(request);
    try {
      return result_of(endpoint_.parse_answer(Endpoint::read_body(send(parameters, request))), parameters);
    } catch (const Error& error) {
      if (!is_refusal_of_content(error)) throw;
      return Map{{"images", List{}},
                 {"finishReason", "content-filter"},
                 {"text", to_text(error.data()["body"]["error"]["message"])}};
    }
  }

 private:
  Map parameters_for(const Value& request) const {
    Map parameters = endpoint_.parameters_with(request["options"]);
    if (request["intent"] != "variation") parameters.set("prompt", request["prompt"]);
    // These answer with links unless they are told otherwise, and later models refuse the parameter.
    if (to_text(*parameters.find("model")).starts_with("dall-e") && !parameters.contains("response_format"))
      parameters.set("response_format", "b64_json");
    return parameters;
  }

  http::ClientResponse send(const Map& parameters, const Value& request) {
    const Value& intent = request["intent"];
    if (intent.is_null())
      return endpoint_.post("/images/generations", "application/json", to_json(parameters));
    Form form = form_of(parameters, request);
    const std::string type = form.content_type();
    return endpoint_.post(intent == "variation" ? "/images/variations" : "/images/edits", type,
                          std::move(form).finish());
  }

  Value result_of(const Value& answer, const Value& parameters) {
    if (!answer["data"].is_list()) throw endpoint_.bad_answer("has no list of pictures");
    const Value& format = (answer["output_format"].is_string() ? answer : parameters)["output_format"];
    const std::string media_type = "image/" + (format.is_string() ? to_text(format) : "png");
    List pictures;
    Map result{{"images", nullptr}, {"finishReason", "stop"}};
    std::size_t bytes = 0;
    for (const Value& item : answer["data"].as_list()) {
      Map picture = picture_in(item, media_type);
      bytes += picture.find("data")->as_bytes().size();
      if (bytes > http::kMaxResponseBytes) {
        throw Error{"ERR_HTTP_RESPONSE_TOO_LARGE",
                    fmt::format("the model's pictures are over {} MiB", http::kMaxResponseBytes >> 20)};
      }
      add_dimensions(picture, parameters["size"]);
      pictures.push_back(std::move(picture));
      if (item["revised_prompt"].is_string() && !result.contains("text"))
        result.set("text", item["revised_prompt"]);
    }
    result.set("images", std::move(pictures));
    if (answer["usage"]["total_tokens"].is_number()) result.set("usage", image_usage_of(answer["usage"]));
    return result;
  }

  Map picture_in(const Value& item, const std::string& media_type) {
    if (item["b64_json"].is_string()) {
      const std::optional<std::string> bytes = decode_base64(item["b64_json"].as_string());
      if (!bytes) throw endpoint_.bad_answer("has a picture that is not base64");
      return {{"data", Value::bytes(*bytes)}, {"mediaType", media_type}};
    }
    if (!item["url"].is_string()) throw endpoint_.bad_answer("has a picture with neither bytes nor a link");
    http::ClientResponse response = endpoint_.get(item["url"].as_string());
    const std::string served = http::media_type(response.headers()["content-type"]);
    return {{"data", Value::bytes(Endpoint::read_body(std::move(response)))},
            {"mediaType", served.starts_with("image/") ? repair_utf8(served) : media_type}};
  }

  Endpoint endpoint_;
};

}  // namespace

void add_image_model(Registry& registry) {
  registry.add_controller<ImageModel>("ai-openai/OpenaiImageModel");
}

}  // namespace ebb::modules::ai_openai
