#include "modules/ai-openai/form.hpp"

#include <fmt/format.h>

#include "ebb/error.hpp"
#include "http/headers.hpp"
#include "value/random.hpp"

namespace ebb::modules::ai_openai {

Form::Form() : boundary_{uuid_v4()} {}

void Form::begin_part(std::string_view name) {
  if (name.find_first_of("\"\\\r\n") != std::string_view::npos)
    throw Error{"ERR_INVALID_INPUT", "the name of an option has a quote, a backslash or a line break"};
  body_ += fmt::format("--{}\r\nContent-Disposition: form-data; name=\"{}\"", boundary_, name);
}

void Form::add_text(std::string_view name, std::string_view text) {
  begin_part(name);
  body_.append("\r\n\r\n").append(text).append("\r\n");
}

void Form::add_file(std::string_view name, std::string_view media_type, std::string_view bytes) {
  const std::size_t slash = media_type.find('/');
  const std::string_view subtype = slash == std::string_view::npos ? "" : media_type.substr(slash + 1);
  if (!http::is_token(media_type.substr(0, slash)) || !http::is_token(subtype))
    throw Error{"ERR_INVALID_INPUT", "the `mediaType` of a picture must be like `image/png`"};
  begin_part(name);
  body_ += fmt::format("; filename=\"image.{}\"\r\nContent-Type: {}\r\n\r\n", subtype, media_type);
  body_.append(bytes).append("\r\n");
}

std::string Form::content_type() const { return "multipart/form-data; boundary=" + boundary_; }

std::string Form::finish() && { return std::move(body_.append(fmt::format("--{}--\r\n", boundary_))); }

}  // namespace ebb::modules::ai_openai
