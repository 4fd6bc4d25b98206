#include "sdk/params.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::sdk {
namespace {

constexpr ledger::Millis kLongestLength = std::chrono::years{1000};

void require_param(bool holds, std::string_view name, std::string_view what) {
  if (!holds) throw InvalidParams{fmt::format("`{}` must be {}", name, what)};
}

}  // namespace

Params::Params(Value params, std::initializer_list<std::string_view> known) : params_{std::move(params)} {
  if (params_.is_null()) return;
  if (!params_.is_map()) throw InvalidParams{"parameters must be given by name"};
  for (const auto& [name, value] : params_.as_map()) {
    if (std::ranges::find(known, name.as_string()) == known.end())
      throw InvalidParams{fmt::format("there is no parameter `{}`", name.as_string())};
  }
}

std::string Params::text(std::string_view name) const {
  if (!has(name)) return "";
  require_param(params_[name].is_string(), name, "text");
  return std::string{params_[name].as_string()};
}

bool Params::flag(std::string_view name) const {
  require_param(!has(name) || params_[name].is_bool(), name, "true or false");
  return params_[name] == Value{true};
}

std::int64_t Params::integer(std::string_view name) const {
  require_param(params_[name].is_int(), name, "a whole number");
  return params_[name].as_int();
}

std::size_t Params::count(std::string_view name, std::size_t if_absent) const {
  if (!has(name)) return if_absent;
  require_param(integer(name) >= 1, name, "at least 1");
  return params_[name].as_uint();
}

ledger::Millis Params::length(std::string_view name, ledger::Millis if_absent) const {
  if (!has(name)) return if_absent;
  if (params_[name].is_number()) {
    const std::chrono::duration<double, std::milli> given{params_[name].as_double()};
    require_param(given.count() >= 0 && given <= kLongestLength, name, "from 0 ms to 1,000 years");
    return std::chrono::ceil<ledger::Millis>(given);
  }
  try {
    return parse_duration(to_text(params_[name]));
  } catch (const Error& error) {
    throw InvalidParams{fmt::format("`{}`: {}", name, error.message())};
  }
}

std::string Params::choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
  std::string given = text(name);
  if (has(name) && std::ranges::find(choices, given) == choices.end())
    throw InvalidParams{
        fmt::format("`{}` must be one of {}, not '{}'", name, fmt::join(choices, ", "), given)};
  return given;
}

}  // namespace ebb::sdk
