#include "modules/http-server/request_meters.hpp"

#include <algorithm>

namespace ebb::modules::http_server {

RequestMeters::RequestMeters(const std::string& method, const std::string& route) {
  if (!metrics::is_enabled()) return;
  metrics::Registry& registry = metrics::Registry::global();
  duration_ = &registry.histogram("ebb_http_request_duration_seconds", "From a request's head to its answer.",
                                  {{"method", method}, {"route", route}});
  for (std::size_t index = 0; index < by_status_class_.size(); ++index) {
    by_status_class_[index] = &registry.counter(
        "ebb_http_requests_total", "Requests answered, by the class of their status.",
        {{"method", method}, {"route", route}, {"status", std::to_string(index + 1) + "xx"}});
  }
}

void RequestMeters::count(int status, io::Deadline started) const {
  if (!duration_) return;
  duration_->observe(std::chrono::duration<double>{io::Clock::now() - started}.count());
  by_status_class_[std::clamp(status / 100, 1, 5) - 1]->add();
}

}  // namespace ebb::modules::http_server
