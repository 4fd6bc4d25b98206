// One client's connection to a Server: its requests in turn, each as an Exchange.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "http/request_parser.hpp"
#include "http/server.hpp"
#include "io/socket.hpp"
#include "io/withdrawal.hpp"

namespace ebb::http {

class Connection final : Exchange {
 public:
  Connection(const Server& server, io::Descriptor socket, std::string peer_address);

  /// Returns when the connection is to be closed.
  void serve();
  /// Answers 503 instead.
  void turn_away();

 private:
  const RequestHead& request() const override { return parser_.head(); }
  const std::string& peer_address() const override { return peer_address_; }
  const CancellationToken& cancellation() const override { return abandoned_.token(); }
  std::string read_body() override;
  std::optional<std::string> read_piece() override;
  void respond(const Response& response) override;
  void stream(int status, const Headers& headers, std::optional<std::uint64_t> length,
              const std::function<std::optional<std::string>()>& next) override;
  bool has_responded() const override { return responded_; }

  bool await_request();
  void read_head();
  void call_handler();
  void answer_failure(const std::exception_ptr& failure);
  void linger();

  std::string_view unparsed() const { return {input_.data() + parsed_, received_ - parsed_}; }
  std::optional<std::size_t> receive(io::Deadline deadline, const CancellationToken& cancellation);
  void receive_more(io::Deadline deadline, const CancellationToken& cancellation);
  void parse_more_body(io::Deadline deadline);

  bool can_carry_another_request() const;
  void write_head(int status, const Headers& headers, std::optional<std::uint64_t> length);
  void send(std::string_view first, std::string_view second = {});

  const Server& server_;
  const ServerLimits& limits_;
  const std::string peer_address_;
  const CancellationSource stopping_;
  io::WithdrawalSource abandoned_;
  io::Socket socket_;

  std::vector<char> input_;
  std::size_t parsed_ = 0;
  std::size_t received_ = 0;
  RequestParser parser_;
  std::string output_;

  bool in_handler_ = false;
  bool awaits_continue_ = false;
  bool responded_ = false;
  bool keep_alive_ = true;
};

}  // namespace ebb::http
