#include "modules/http-client/settings.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::modules::http_client {
namespace {

constexpr std::chrono::milliseconds kDefaultMaxDelay{32'000};

}  // namespace

Backoff::Backoff(const Config& config)
    : policy_{config},
      longest_{config["maxDelay"].duration(kDefaultMaxDelay)},
      honours_retry_after_{config["honorRetryAfter"].flag(true)} {}

std::optional<std::chrono::milliseconds> Backoff::delay(std::int64_t failures,
                                                        std::chrono::milliseconds asked,
                                                        std::chrono::milliseconds patience) const {
  if (!honours_retry_after_) asked = {};
  if (failures > retries() || asked > std::min(longest_, patience)) return std::nullopt;
  return std::max(policy_.delay(failures), asked);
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
  if (config["formNesting"]) nests_forms_in_brackets = config["formNesting"].text() == "brackets";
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
