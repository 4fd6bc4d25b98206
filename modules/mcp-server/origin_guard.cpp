#include "modules/mcp-server/origin_guard.hpp"

#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>

#include "modules/mcp-server/rejection.hpp"
#include "value/text.hpp"

namespace ebb::modules::mcp_server {
namespace {

using boost::urls::host_type;

bool is_loopback(const boost::urls::authority_view& authority) {
  if (authority.host_type() == host_type::ipv4)
    return authority.host_ipv4_address().to_bytes().front() == 127;
  if (authority.host_type() == host_type::ipv6) return authority.host_ipv6_address().is_loopback();
  const std::string name = to_lower_ascii(authority.host());
  return name == "localhost" || name.ends_with(".localhost");
}

bool comes_from_this_machine(const http_server::Visit& visit) {
  const std::string& address = visit.peer_address();
  return address.starts_with("127.") || address.starts_with("::ffff:127.") || address == "::1";
}

std::set<std::string> allowed_by(const Config& list, bool (*is_well_formed)(const std::string&),
                                 std::string_view example) {
  std::set<std::string> allowed;
  for (const Config& item : list.items()) {
    std::string text = to_lower_ascii(item.text());
    if (text.ends_with('/')) text.pop_back();
    if (text != "*" && !is_well_formed(text))
      throw item.invalid("must be `*`, or as " + std::string{example});
    allowed.insert(std::move(text));
  }
  return allowed;
}

bool is_bare_origin(const std::string& text) {
  const auto url = boost::urls::parse_uri(text);
  return url && url->has_authority() && url->encoded_resource().empty() &&
         text.find('*') == std::string::npos;
}

bool is_bare_host(const std::string& text) {
  const auto authority = boost::urls::parse_authority(text);
  return authority && !authority->has_port() && text.find('*') == std::string::npos;
}

}  // namespace

OriginGuard::OriginGuard(const Config& endpoint)
    : origins_{allowed_by(endpoint["allowedOrigins"], is_bare_origin, "`https://app.example.org`")},
      hosts_{allowed_by(endpoint["allowedHosts"], is_bare_host, "`mcp.example.org`, without a port")} {}

void OriginGuard::admit(const http_server::Visit& visit) const {
  const http::Headers& headers = visit.request().headers;
  if (const std::string* origin = headers.find("origin"); origin && !allows_origin(*origin)) {
    throw Rejection{{rpc::kServerError, "The request's Origin is not in the endpoint's `allowedOrigins`"},
                    403};
  }
  // The names by which other machines know this one cannot be guessed.
  const bool knows_its_names = !hosts_.empty() || comes_from_this_machine(visit);
  if (knows_its_names && !allows_host(headers["host"])) {
    throw Rejection{{rpc::kServerError, "The request's Host is not in the endpoint's `allowedHosts`"}, 403};
  }
}

// An origin that equals the Host is no safer than another: that is just what rebinding gives.
bool OriginGuard::allows_origin(std::string_view origin) const {
  if (origins_.contains("*") || origins_.contains(to_lower_ascii(origin))) return true;
  const auto url = boost::urls::parse_uri(origin);
  return url && is_loopback(url->authority());
}

bool OriginGuard::allows_host(std::string_view host) const {
  if (hosts_.contains("*")) return true;
  const auto authority = boost::urls::parse_authority(host);
  if (!authority) return false;
  // Only a name can be rebound.
  return authority->host_type() != host_type::name || is_loopback(*authority) ||
         hosts_.contains(to_lower_ascii(authority->host()));
}

}  // namespace ebb::modules::mcp_server
