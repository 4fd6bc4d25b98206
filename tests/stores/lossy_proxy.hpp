// A loopback proxy in front of the test cluster that can lose an answer.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "io/descriptor.hpp"

namespace ebb::ledger {

class LossyProxy {
 public:
  /// `url` must name 127.0.0.1 and a port, and turn TLS off. Connections are refused until listen().
  explicit LossyProxy(const std::string& url);
  LossyProxy(const LossyProxy&) = delete;
  LossyProxy& operator=(const LossyProxy&) = delete;
  ~LossyProxy();

  void listen();
  /// The same database, through the proxy.
  const std::string& url() const { return url_; }

  /// Lets the next request that holds `marker` run to its commit, then hangs up in place of its answer.
  void drop_answer_to(const std::string& marker);
  int answers_dropped() const { return answers_dropped_; }
  /// How many times the server has said that it is ready for the next request.
  int round_trips() const { return round_trips_; }

 private:
  void accept_all();
  void relay(const io::Descriptor& client);
  bool take_marker(std::string_view request);

  std::string url_;
  int server_port_ = 0;
  io::Descriptor listener_;
  std::mutex mutex_;
  std::string marker_;
  std::atomic<int> answers_dropped_ = 0;
  std::atomic<int> round_trips_ = 0;
  std::atomic<bool> stopping_ = false;
  std::jthread acceptor_;
};

}  // namespace ebb::ledger
