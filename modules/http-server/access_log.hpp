// The log records of one request, with OpenTelemetry's attribute names.
#pragma once

#include <string_view>

#include "ebb/log.hpp"
#include "io/clock.hpp"
#include "modules/http-server/visit.hpp"

namespace ebb::modules::http_server {

class AccessLog {
 public:
  AccessLog(const Visit& visit, const Logger& log) : visit_{visit}, log_{&log} {}

  /// The request belongs to this route, whose mount has this logger. Both must outlive the AccessLog.
  void set_route(std::string_view route, const Logger& log);
  void record_start();
  void record_end();
  io::Deadline started() const { return started_; }

 private:
  Map attributes(std::string_view event);

  const Visit& visit_;
  const Logger* log_;
  std::string_view route_;
  io::Deadline started_ = io::Clock::now();
  Value request_id_;
};

}  // namespace ebb::modules::http_server
