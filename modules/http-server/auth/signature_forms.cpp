#include "modules/http-server/auth/signature_forms.hpp"

#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::modules::http_server {
namespace {

using Claim = SignatureForm::Claim;

/// The rest of each item that starts with `label`.
std::vector<std::string> labelled(const std::vector<std::string_view>& items, std::string_view label) {
  std::vector<std::string> found;
  for (const std::string_view item : items) {
    if (!item.empty() && item.starts_with(label)) found.emplace_back(item.substr(label.size()));
  }
  return found;
}

Claim read_standard(const http::Headers& headers) {
  const std::string_view timestamp = headers["webhook-timestamp"];
  return {.signatures = labelled(http::split_list(headers["webhook-signature"], ' '), "v1,"),
          .timestamp = std::string{timestamp},
          .preamble = fmt::format("{}.{}.", headers["webhook-id"], timestamp)};
}

std::optional<std::string> standard_key(std::string_view secret) {
  constexpr std::string_view kPrefix = "whsec_";
  return decode_base64(secret.substr(secret.starts_with(kPrefix) ? kPrefix.size() : 0));
}

Claim read_stripe(const http::Headers& headers) {
  const std::vector<std::string_view> items = http::split_list(headers["stripe-signature"]);
  const std::vector<std::string> times = labelled(items, "t=");
  const std::string timestamp = times.size() == 1 ? times.front() : "";
  return {.signatures = labelled(items, "v1="), .timestamp = timestamp, .preamble = timestamp + '.'};
}

Claim read_github(const http::Headers& headers) {
  return {.signatures = labelled({headers["x-hub-signature-256"]}, "sha256=")};
}

SignatureForm plain_form(const Config& config) {
  const std::string header = to_lower_ascii(config["header"].text("x-signature"));
  const std::string prefix = config["prefix"].text();
  const std::string time_header = to_lower_ascii(config["timestampHeader"].text());
  const auto read = [header, prefix, time_header](const http::Headers& headers) {
    Claim claim{.signatures = labelled({headers[header]}, prefix)};
    if (!time_header.empty()) {
      claim.timestamp = headers[time_header];
      claim.preamble = *claim.timestamp + '.';
    }
    return claim;
  };
  return {.header = header,
          .read = read,
          .algorithm = config["algorithm"].text("sha256"),
          .is_base64 = config["encoding"].text() == "base64"};
}

void refuse_unused_fields(const Config& config, std::string_view form) {
  for (const char* field : {"header", "prefix", "algorithm", "encoding", "timestampHeader"}) {
    if (config[field] && form != "plain") throw config[field].invalid("only the form `plain` takes this");
  }
  const bool signs_time = form == "standard" || form == "stripe" || config["timestampHeader"];
  if (config["tolerance"] && !signs_time) {
    throw config["tolerance"].invalid("this signature covers no time, so none can be checked");
  }
}

}  // namespace

SignatureForm SignatureForm::of(const Config& config) {
  const std::string form = config["form"].text();
  refuse_unused_fields(config, form);
  if (form == "standard") {
    return {.header = "webhook-signature",
            .read = read_standard,
            .is_base64 = true,
            .key_of = standard_key,
            .id_header = "webhook-id"};
  }
  if (form == "stripe") return {.header = "stripe-signature", .read = read_stripe, .id_member = "id"};
  if (form == "github") {
    return {.header = "x-hub-signature-256", .read = read_github, .id_header = "x-github-delivery"};
  }
  return plain_form(config);
}

}  // namespace ebb::modules::http_server
