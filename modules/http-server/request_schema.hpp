// The schema of one part of a request: its parameters, query, headers or body.
#pragma once

#include <string>
#include <string_view>

#include "ebb/config.hpp"
#include "http/exchange.hpp"
#include "schema/schema.hpp"

namespace ebb::modules::http_server {

class RequestSchema {
 public:
  /// `schemas` is a route's `request.schema`. It, or its member `part`, may be absent.
  RequestSchema(const Config& schemas, std::string_view part) : RequestSchema{part, schemas[part].schema()} {}
  RequestSchema(std::string_view part, const Value& document);

  explicit operator bool() const { return is_declared_; }
  /// It declares the part to be a stream, which cannot be validated.
  bool is_stream() const { return is_stream_; }
  /// The value with defaults filled in and scalars converted. Throws InvalidRequest.
  Value admit(Value value) const;

 private:
  http::Response describe_refusal(const Value& value) const;

  std::string part_;
  bool is_declared_ = false;
  bool is_stream_ = false;
  schema::Schema schema_;
};

}  // namespace ebb::modules::http_server
