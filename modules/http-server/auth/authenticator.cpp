#include "modules/http-server/auth/authenticator.hpp"

#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::modules::http_server {

Scheme::Scheme(std::string name, std::string header, Value description)
    : name_{std::move(name)}, header_{std::move(header)}, description_{std::move(description)} {}

Scheme Scheme::bearer(std::string name, std::string_view format) {
  Map description{{"type", "http"}, {"scheme", "bearer"}};
  if (!format.empty()) description.set("bearerFormat", format);
  return {std::move(name), "authorization", description};
}

Scheme Scheme::header(std::string_view header) {
  const std::string name = to_lower_ascii(header);
  if (name == "authorization") return bearer("apiKey");
  return {"apiKey." + name, name, Map{{"type", "apiKey"}, {"in", "header"}, {"name", name}}};
}

std::optional<std::string> Scheme::credentials_in(const http::Headers& headers) const {
  // Joined, so that a header that is sent twice is wrong, whichever of the two a proxy has looked at.
  std::string value = headers.joined(header_);
  if (value.empty()) return std::nullopt;
  if (!is_bearer()) return value;
  constexpr std::string_view kPrefix = "bearer ";
  if (to_lower_ascii(value.substr(0, kPrefix.size())) != kPrefix) return std::nullopt;
  return std::string{trim(value.substr(kPrefix.size()))};
}

std::string Scheme::challenge(std::string_view fault) const {
  if (!is_bearer()) return fmt::format(R"(ApiKey realm="api", header="{}")", header_);
  if (fault.empty()) return R"(Bearer realm="api")";
  return fmt::format(R"(Bearer realm="api", error="invalid_token", error_description="{}")", fault);
}

}  // namespace ebb::modules::http_server
