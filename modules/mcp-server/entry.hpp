// What a tool, a resource and a prompt share: a listing, and `ask`, `inputs`, `handler`, `result` and
// `catches`.
#pragma once

#include <functional>
#include <vector>

#include "ebb/controller.hpp"
#include "modules/mcp-server/questions.hpp"

namespace ebb::modules::mcp_server {

/// Starts the message of an error that came after the handler had returned.
inline constexpr std::string_view kWorkIsDone =
    "The handler has done its work, but its result cannot be sent. ";

class Entry {
 public:
  /// What clients ask for it by.
  const std::string& key() const { return key_; }
  const Value& listing() const { return listing_; }
  bool reads_session() const { return reads_session_; }

 protected:
  /// Checks the rendered `result`, and makes of it what the client gets.
  using Finish = std::function<Map(const Value& rendered)>;

  Entry(const Config& entry, Logger log, std::string key, Value listing);

  /// `request` has what the kind of entry adds to it. Throws a Rejection, or ERR_INVOKE_CANCELLED.
  Map respond(const Call& call, Map request, const Finish& finish) const;

 private:
  struct Catch {
    /// Empty for any.
    std::string code;
    Formula when;
    Formula error;
  };

  Value call_handler(const Call& call, const Value& request) const;
  void log_failure(const Error& error) const;

  std::string key_;
  Value listing_;
  std::string name_;
  Logger log_;
  Questions questions_;
  Formula inputs_;
  Ref handler_;
  Formula result_;
  std::vector<Catch> catches_;
  bool reads_session_;
};

/// Those of these fields that the entry has, as it is listed.
Map listed_fields(const Config& entry, std::initializer_list<std::string_view> names);

}  // namespace ebb::modules::mcp_server
