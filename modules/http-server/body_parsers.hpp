// Turns a request's body into `request.body`, by its Content-Type.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "ebb/config.hpp"
#include "modules/http-server/visit.hpp"

namespace ebb::modules::http_server {

class BodyParsers {
 public:
  /// From a server's `contentTypeParsers`, which may be absent.
  explicit BodyParsers(const Config& declared);

  /// Nothing for a request without a body, or for one of an unknown type that matched no route.
  /// Throws http::Refusal, or what a manifest's parser throws.
  std::optional<Value> parse(Visit& visit) const;

 private:
  enum class Form { Json, Fields, Text, Stream };
  struct Parser {
    Form form;
    Ref custom{};
  };

  std::optional<Parser> parser_for(const std::string& type) const;

  std::map<std::string, Parser> by_type_{{"application/json", {Form::Json}}, {"text/plain", {Form::Text}}};
};

}  // namespace ebb::modules::http_server
