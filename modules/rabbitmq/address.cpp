#include "modules/rabbitmq/address.hpp"

#include <boost/url/parse.hpp>
#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::modules::rabbitmq {

Address::Address(const Config& url) {
  const std::string text{trim(url.text())};
  const auto parsed = boost::urls::parse_uri(text);
  // An @ after the host shows a password with a bare slash, whose start would be taken for the port.
  if (!parsed || parsed->has_fragment() || parsed->encoded_host().empty() ||
      parsed->encoded_resource().find('@') != std::string_view::npos) {
    throw url.invalid(
        "must be like amqp://USER:PASSWORD@HOST:PORT/VHOST, with characters such as / ? # @ and % in those "
        "parts written as %2F, %3F, %23, %40 and %25");
  }
  const std::string scheme = to_lower_ascii(std::string{parsed->scheme()});
  if (scheme != "amqp" && scheme != "amqps") throw url.invalid("must begin with amqp:// or amqps://");
  if (parsed->has_query()) throw url.invalid("has parameters after a ?, which are not implemented");
  if (parsed->has_port() && parsed->port_number() == 0) throw url.invalid("needs a port from 1 to 65535");

  uses_tls = scheme == "amqps";
  host = parsed->host_address();
  port = uses_tls ? "5671" : "5672";
  if (parsed->has_port()) port = parsed->port();
  if (parsed->has_userinfo()) user = parsed->user();
  if (parsed->has_password()) password = parsed->password();
  if (parsed->path().size() > 1) virtual_host = parsed->path().substr(1);
}

std::string Address::name() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

}  // namespace ebb::modules::rabbitmq
