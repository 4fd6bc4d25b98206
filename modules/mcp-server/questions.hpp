// An entry's `ask`: what its client must answer before the handler runs.
//
// A legacy client is sent each question while its request waits. A modern one gets the open questions as an
// interim result, and repeats its request with the answers. Either way the handler runs once.
#pragma once

#include <optional>
#include <vector>

#include "ebb/config.hpp"
#include "modules/mcp-server/call.hpp"

namespace ebb::modules::mcp_server {

class Questions {
 public:
  explicit Questions(const Config& ask);

  /// Sets `answers` in the request. Returns the interim result if some are still missing.
  /// Throws a Rejection if the client cannot answer, or its answer does not fit.
  std::optional<Map> gather_answers(const Call& call, Map& request) const;
  bool reads_session() const;

 private:
  struct Question {
    bool reads(std::string_view member) const {
      return params.reads("request", member) || when.reads("request", member);
    }

    std::string name;
    Value method;
    Formula params;
    Formula when;
  };

  std::vector<Question> questions_;
};

}  // namespace ebb::modules::mcp_server
