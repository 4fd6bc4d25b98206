// The way to one model of a server that speaks OpenAI's API. The key goes into one header, and nowhere else.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "ebb/controller.hpp"
#include "http/client.hpp"

namespace ebb::modules::ai_openai {

/// For a whole answer, or for each piece of a streamed one. OpenAI's own clients wait as long.
inline constexpr std::chrono::minutes kPatience{10};

/// Any thread may use it. Its calls are cancelled with the current context.
class Endpoint {
 public:
  explicit Endpoint(ResourceContext& ctx);

  /// The resource's fields, without the key.
  const Map& snapshot() const { return snapshot_; }
  Chain keep_connections(ResourceContext& ctx);

  /// `model` and the options, the resource's and then the call's, under the API's names.
  Map parameters_with(const Value& options) const;

  /// Returns once the head of a successful response has come. Throws ERR_HTTP_STATUS for any other.
  http::ClientResponse post(std::string_view path, std::string_view content_type, std::string body);
  /// For a link in an answer. It may lead to another host, so it gets no key.
  http::ClientResponse get(std::string_view link);

  static std::string read_body(http::ClientResponse response);
  /// Throws ERR_OPENAI_RESPONSE unless `text` is a JSON object that reports no error.
  Value parse_answer(std::string_view text) const;
  /// ERR_OPENAI_RESPONSE.
  Error bad_answer(std::string_view fault) const;

 private:
  http::ClientResponse send(http::ClientRequest request);
  Error refusal(const http::Url& url, http::ClientResponse response) const;
  std::string without_key(std::string_view text) const;

  std::string key_;
  http::Url base_;
  Map snapshot_;
  Map parameters_;
  http::Client connections_;
};

}  // namespace ebb::modules::ai_openai
