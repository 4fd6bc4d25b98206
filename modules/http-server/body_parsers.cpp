#include "modules/http-server/body_parsers.hpp"

#include "http/form.hpp"
#include "value/json_limits.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_server {
namespace {

Value parse_json_body(Visit& visit) {
  const std::string text = visit.read_body();
  try {
    return parse_json(text);
  } catch (const Error& error) {
    visit.common_headers.add("connection", "close");  // as Telo does
    if (text.empty()) {
      throw http::Refusal{400, "Body cannot be empty when content-type is set to 'application/json'",
                          "FST_ERR_CTP_EMPTY_JSON_BODY"};
    }
    if (is_json_too_deep(error)) {
      throw http::Refusal{400, "Body cannot be read: " + error.message(), "FST_ERR_CTP_INVALID_JSON_BODY"};
    }
    throw http::Refusal{400, "Body is not valid JSON but content-type is set to 'application/json'",
                        "FST_ERR_CTP_INVALID_JSON_BODY"};
  }
}

Value parse_form_body(Visit& visit) {
  const std::string text = visit.read_body();
  try {
    return http::parse_form(text);
  } catch (const Error& error) {
    throw http::Refusal{400, error.message(), error.code()};
  }
}

}  // namespace

BodyParsers::BodyParsers(const Config& declared) {
  for (const Config& entry : declared.items()) {
    by_type_[http::media_type(entry["contentType"].text())] = {
        entry["stream"].flag() ? Form::Stream : Form::Text, entry["parser"].ref()};
  }
}

std::optional<BodyParsers::Parser> BodyParsers::parser_for(const std::string& type) const {
  if (const auto found = by_type_.find(type); found != by_type_.end()) return found->second;
  if (type.starts_with("multipart/")) return Parser{Form::Stream};
  if (const auto any = by_type_.find("*"); any != by_type_.end()) return any->second;
  if (type == http::kFormType) return Parser{Form::Fields};
  return std::nullopt;
}

std::optional<Value> BodyParsers::parse(Visit& visit) const {
  const http::RequestHead& request = visit.request();
  if (request.method == "GET" || request.method == "HEAD") return std::nullopt;
  const std::string_view content_type = request.headers["content-type"];
  if (content_type.empty() && !request.has_body) return std::nullopt;

  const std::optional<Parser> parser = parser_for(http::media_type(content_type));
  if (!parser && !visit.has_route) return std::nullopt;
  if (!parser) throw http::Refusal{415, "Unsupported Media Type", "FST_ERR_CTP_INVALID_MEDIA_TYPE"};
  if (parser->form == Form::Stream) return visit.stream_body();
  if (parser->form == Form::Json) return parse_json_body(visit);
  if (parser->form == Form::Fields) return parse_form_body(visit);
  const Value text = repair_utf8(visit.read_body());
  return parser->custom ? parser->custom.invoke(Map{{"body", text}}) : text;
}

}  // namespace ebb::modules::http_server
