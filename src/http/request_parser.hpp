// Turns the bytes of a connection into requests. Its .cpp file is the only one that includes Beast.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "http/exchange.hpp"

namespace ebb::http {

class RequestParser {
 public:
  RequestParser();
  ~RequestParser();

  /// Forgets the previous request.
  void start();
  /// Takes what it can of the head or, once that is done, of the body. Returns the number of bytes taken;
  /// the rest must be offered again, with more. Throws a Refusal for a malformed request.
  std::size_t feed(std::string_view input);

  bool is_head_done() const;
  bool is_done() const;

  // These hold once the head is done.
  const RequestHead& head() const;
  /// What has been fed of the body, without chunk framing. The caller takes from it.
  std::string& body();
  std::optional<std::uint64_t> content_length() const;
  bool keeps_alive() const;
  bool is_http_1_0() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ebb::http
