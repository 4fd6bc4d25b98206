#include "modules/http-client/settings.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::modules::http_client {
namespace {

constexpr std::chrono::milliseconds kDefaultMaxDelay{32'000};

/// Zero for a header that is absent or unreadable.
std::chrono::duration<double> parse_retry_after(std::string_view text) {
  double seconds = 0;
  if (text.empty() || std::from_chars(text.begin(), text.end(), seconds).ptr != text.end()) {
    const std::optional<std::time_t> instant = http::parse_date(text);
    seconds = instant ? std::difftime(*instant, std::time(nullptr)) : 0;
  }
  return std::chrono::duration<double>{seconds > 0 ? seconds : 0};
}

}  // namespace

Backoff::Backoff(const Config& config)
    : policy_{config},
      longest_{config["maxDelay"].duration(kDefaultMaxDelay)},
      honours_retry_after_{config["honorRetryAfter"].flag(true)} {}

std::optional<std::chrono::milliseconds> Backoff::delay(std::int64_t failures,
                                                        std::string_view retry_after) const {
  if (failures > retries()) return std::nullopt;
  const auto asked = parse_retry_after(honours_retry_after_ ? retry_after : "");
  if (asked > longest_) return std::nullopt;
  return std::max(policy_.delay(failures), std::chrono::ceil<std::chrono::milliseconds>(asked));
}

Classifier::Classifier(const Config& field, Default by_default)
    : field_{field.key()},
      formula_{field.formula({"inputs", "status", "headers", "body"})},
      by_default_{by_default} {}

bool Classifier::operator()(const Value& inputs, const Value& response) const {
  const Value& status = response["status"];
  if (!formula_) return by_default_(static_cast<int>(status.as_int()));
  const Value verdict = formula_(inputs, status, response["headers"], response["body"]);
  if (verdict.is_bool()) return verdict.as_bool();
  if (verdict.is_list()) return std::ranges::count(verdict.as_list(), status) > 0;
  throw Error{
      "ERR_HTTP_CLASSIFIER_INVALID",
      fmt::format("`{}` must give a list of statuses or a boolean, not a {}.", field_, verdict.type_name()),
      {.data = Map{{"field", field_}}}};
}

void Settings::override_with(const Config& config) {
  timeout = config["timeout"].duration(timeout);
  throws_on_failure = config["throwOnHttpError"].flag(throws_on_failure);
  if (config["retry"]) {
    backoff = Backoff{config["retry"]};
  } else if (config["retries"].integer() > 0) {
    backoff = Backoff{config["retries"]};
  }
}

void set_headers(http::Headers& headers, const Value& members) {
  if (members.is_null()) return;
  for (const auto& [name, value] : members.as_map()) headers.set(to_text(name), to_text(value));
}

}  // namespace ebb::modules::http_client
