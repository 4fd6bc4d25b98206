#include "modules/http-server/proxy_trust.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::modules::http_server {
namespace {

std::size_t trusted_hops(const Config& server) {
  const Value trust = server[server["trustProxy"] ? "trustProxy" : "trustForwardedHeaders"].value();
  if (trust.is_number()) return std::max<std::int64_t>(trust.as_int(), 0);
  return trust == Value{true} ? std::numeric_limits<std::size_t>::max() : 0;
}

/// The items of every field of that name. The nearest proxy wrote the last.
std::vector<std::string_view> forwarded_items(const Visit& visit, std::string_view name) {
  std::vector<std::string_view> items;
  for (const auto& field : visit.request().headers) {
    if (field.name == name) std::ranges::copy(http::split_list(field.value), std::back_inserter(items));
  }
  return items;
}

}  // namespace

ProxyTrust::ProxyTrust(const Config& server) : hops_{trusted_hops(server)} {}

std::string ProxyTrust::client_address(const Visit& visit) const {
  const std::vector<std::string_view> addresses = forwarded_items(visit, "x-forwarded-for");
  const std::size_t hops = std::min(hops_, addresses.size());
  return hops == 0 ? visit.peer_address() : repair_utf8(addresses[addresses.size() - hops]);
}

std::string ProxyTrust::origin(const Visit& visit) const {
  const auto forwarded = [&](std::string_view name, std::string_view otherwise) {
    const std::vector<std::string_view> items = forwarded_items(visit, name);
    return hops_ == 0 || items.empty() ? otherwise : items.back();
  };
  return fmt::format("{}://{}", forwarded("x-forwarded-proto", "http"),
                     forwarded("x-forwarded-host", visit.request().headers["host"]));
}

}  // namespace ebb::modules::http_server
