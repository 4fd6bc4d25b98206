// The metrics of one route. Unless metrics::is_enabled() when it is made, it does nothing.
#pragma once

#include <array>
#include <string>

#include "context/metrics.hpp"
#include "io/clock.hpp"

namespace ebb::modules::http_server {

class RequestMeters {
 public:
  /// Both come from the manifest: a client must not be able to make new series.
  RequestMeters(const std::string& method, const std::string& route);

  void count(int status, io::Deadline started) const;

 private:
  metrics::Histogram* duration_ = nullptr;
  std::array<metrics::Counter*, 5> by_status_class_{};
};

}  // namespace ebb::modules::http_server
