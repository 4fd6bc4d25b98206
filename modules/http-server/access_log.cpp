#include "modules/http-server/access_log.hpp"

#include <atomic>

#include <fmt/format.h>

namespace ebb::modules::http_server {

void AccessLog::set_route(std::string_view route, const Logger& log) {
  route_ = route;
  log_ = &log;
}

void AccessLog::record_start() {
  if (!log_->enabled(LogLevel::Debug)) return;
  Map record = attributes("http.server.request.started");
  record.set("url.path", visit_.request().path());  // the query may hold a secret
  log_->log(LogLevel::Debug, "Request received", record);
}

void AccessLog::record_end() {
  const LogLevel level = visit_.status() >= 500 ? LogLevel::Error : LogLevel::Info;
  if (!log_->enabled(level)) return;
  const auto elapsed = std::chrono::round<std::chrono::microseconds>(io::Clock::now() - started_);
  Map record = attributes("http.server.request");
  record.set("http.response.status_code", visit_.status());
  record.set("http.server.request.duration", std::chrono::duration<double>{elapsed}.count());
  log_->log(level, "Request completed", record);
}

Map AccessLog::attributes(std::string_view event) {
  static std::atomic<std::uint64_t> requests_logged{0};
  if (request_id_.is_null()) request_id_ = fmt::format("req-{}", ++requests_logged);
  Map record{{"event_name", event},
             {"httpserver.request_id", request_id_},
             {"http.request.method", visit_.request().method}};
  if (!route_.empty()) record.set("http.route", route_);
  return record;
}

}  // namespace ebb::modules::http_server
