#include "modules/http-server/auth/signature.hpp"

#include <algorithm>

#include "cel/functions/digest.hpp"
#include "modules/http-server/auth/secrets.hpp"
#include "value/parse_number.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_server {
namespace {

[[noreturn]] void refuse_signature(Visit& visit, const std::string& fault) {
  visit.common_headers.set("www-authenticate", R"(Signature realm="webhook")");
  throw http::Refusal{401, fault, "ERR_HTTP_SIGNATURE_INVALID"};
}

}  // namespace

Signature::Signature(const Config& config)
    : form_{SignatureForm::of(config)}, tolerance_{config["tolerance"].duration(std::chrono::minutes{5})} {
  for (const std::string& secret : read_secrets(config["secret"])) {
    std::optional<std::string> key = form_.key_of(secret);
    if (!key || key->size() < kShortestSecret) {
      throw config["secret"].invalid(
          "a Standard Webhooks secret is `whsec_` and at least 16 bytes in base64");
    }
    keys_.push_back(std::move(*key));
  }
}

void Signature::verify(Visit& visit) const {
  const SignatureForm::Claim claim = form_.read(visit.request().headers);
  if (claim.signatures.empty()) refuse_signature(visit, "The request has no signature in " + form_.header);
  if (claim.timestamp && !is_recent(*claim.timestamp)) {
    refuse_signature(visit, "The signature's time is missing, or too far from now");
  }
  if (!is_signed(claim, visit.keep_body())) refuse_signature(visit, "The signature is not that of this body");
  // With the body, it would let whoever reads a journal send the request again.
  visit.secret_headers.emplace_back(form_.header);
}

bool Signature::is_recent(std::string_view timestamp) const {
  using Seconds = std::chrono::duration<double>;
  const std::optional<std::int64_t> sent = parse_number<std::int64_t>(timestamp);
  const Seconds now = std::chrono::system_clock::now().time_since_epoch();
  return sent && std::chrono::abs(now - Seconds{*sent}) <= tolerance_;
}

bool Signature::is_signed(const SignatureForm::Claim& claim, std::string_view body) const {
  const std::string message = claim.preamble + std::string{body};
  return std::ranges::any_of(keys_, [&](const std::string& key) {
    const std::string digest = cel::keyed_digest(form_.algorithm.c_str(), key, message);
    const std::string expected = form_.is_base64 ? encode_base64(digest) : encode_hex(digest);
    return !digest.empty() && std::ranges::any_of(claim.signatures, [&](const std::string& given) {
      return equal_in_constant_time(expected, form_.is_base64 ? given : to_lower_ascii(given));
    });
  });
}

Value Signature::event_id(const http::Headers& headers, const Value& parsed_body) const {
  if (!form_.id_member.empty()) return parsed_body[form_.id_member];
  const std::string_view id = headers[form_.id_header];
  return id.empty() ? Value{} : Value{repair_utf8(id)};
}

}  // namespace ebb::modules::http_server
