// A `returns:` or `catches:` list, compiled: it turns a handler's result or error into a response.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/config.hpp"
#include "http/exchange.hpp"
#include "schema/projection.hpp"
#include "schema/schema.hpp"

namespace ebb::modules::http_dispatch {

struct Reply {
  http::Response response;
  /// If not null, a stream of bytes that takes the place of the response's body.
  Value stream{};
};

/// A response of JSON text.
http::Response json_response(int status, const Value& body);
/// Sets each member of a map as a header. A list gives several, and null none.
void set_headers(http::Headers& headers, const Value& members);
/// Text and bytes go as they are, and anything else as JSON. Without a `content_type`, the body's type
/// decides it. Throws ERR_HTTP_RESPONSE_INVALID for a list or a map under a type other than JSON.
void set_body(http::Response& response, std::string_view content_type, const Value& body);

class Outcomes {
 public:
  enum class Channel { Returns, Catches };

  /// `list` may be absent.
  Outcomes(const Config& list, Channel channel);

  bool empty() const { return entries_.empty(); }
  /// False if no expression can see this member of `request`.
  bool reads_request(std::string_view member) const;
  /// `subject` is the result, or the error as CEL sees it. An error that no entry matches gives a 500; such
  /// a result throws ERR_HTTP_RESPONSE_INVALID, and a body that breaks its schema ERR_INVALID_VALUE.
  Reply render(const Value& subject, const Value& request, std::string_view accept) const;

 private:
  struct Content {
    std::string type;
    Formula body;
    Formula headers;
    Ref encoder;
    schema::Schema schema{};
    std::optional<schema::Projection> projection{};
  };
  struct Entry {
    int status;
    Formula when;
    Formula headers;
    std::vector<Content> contents{};
    std::vector<std::string> offered_types{};
  };

  Formula compile(const Config& field);
  Content compile_content(const Config& config);
  const Entry* select(const Value& subject, const Value& request) const;
  void render_content(const Content& content, const Value& subject, const Value& request, Reply& reply) const;
  http::Response not_acceptable(const Entry& entry) const;

  Channel channel_;
  std::vector<Entry> entries_;
  std::vector<Formula> formulas_;
};

}  // namespace ebb::modules::http_dispatch
