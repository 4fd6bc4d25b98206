// One call of a Request: its attempts, redirects and credential.
//
// Once any send may have changed something, every later failure of the call is in doubt, and inside a
// change nothing is sent again.
#pragma once

#include <optional>

#include "ebb/log.hpp"
#include "modules/http-client/outgoing.hpp"

namespace ebb::modules::http_client {

/// The part of a Request that all its calls share.
struct CallRules {
  Settings settings;
  Classifier is_success;
  Classifier is_retryable;
  Logger log;
};

class Call {
 public:
  /// `inputs` is what the caller passed; `parameters` is that, over the resource's own.
  Call(const CallRules& rules, http::Client& connections, const Value& inputs, const Value& parameters);

  /// `{status, headers, body}`.
  Value perform();

 private:
  struct Answer {
    int status = 0;
    Value response;
    bool succeeded = false;
    /// For a streamed response, whose `body` is still null.
    std::optional<http::ClientResponse> unread{};
  };

  Value answer_caller();
  Answer send_with_retries(const http::ClientRequest& request);
  Answer send_once(http::ClientRequest request);
  Value read_body(http::ClientResponse& response, io::Deadline deadline) const;
  bool may_repeat() const { return !(maybe_changed_ && context_.inside_change()); }
  void log(LogLevel level, std::string_view message, Map attributes) const;

  const CallRules& rules_;
  http::Client& connections_;
  const Value& inputs_;
  const InvokeContext& context_ = InvokeContext::current();
  const Outgoing outgoing_;
  const std::string response_type_;
  http::ClientRequest request_;
  bool maybe_changed_ = false;
  bool maybe_changed_before_last_send_ = false;
};

}  // namespace ebb::modules::http_client
