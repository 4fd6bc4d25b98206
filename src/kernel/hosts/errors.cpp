#include "kernel/hosts/errors.hpp"

#include <fmt/core.h>

#include "ebb/log.hpp"
#include "kernel/failure.hpp"
#include "value/text.hpp"

namespace ebb::kernel::hosts {
namespace {

/// A call that lasts for days may catch any number.
constexpr std::size_t kMostKeptErrors = 1024;
constexpr int kMostCauses = 32;

void keep_latest(std::map<std::int64_t, std::exception_ptr>& errors, std::int64_t id,
                 const std::exception_ptr& error) {
  errors[id] = error;
  if (errors.size() > kMostKeptErrors) errors.erase(errors.begin());
}

std::string place_from(const Value& at, const ScriptText* script) {
  if (!at["line"].is_int()) return {};
  if (at["file"].is_null()) return script ? script->place_of_line(at["line"].as_int()) : "";
  return fmt::format("{}:{}", to_text(at["file"]), at["line"].as_int());
}

std::exception_ptr read_error(std::string_view message, const Value& fields, const ErrorSetting& setting) {
  if (const Value& request = fields["thrown"]; setting.failures && request.is_int()) {
    if (std::exception_ptr ours = setting.failures->of_request(request.as_int())) return ours;
  }
  const Value& cause = fields["cause"];
  return std::make_exception_ptr(
      Error{fields["code"].is_string() ? std::string{fields["code"].as_string()} : "INTERNAL_ERROR",
            std::string{message},
            {.data = setting.convert(fields["data"]),
             .cause = cause.is_map() ? read_error(to_text(cause["message"]), cause, setting) : nullptr,
             .in_doubt = fields["unknown"] == Value{true},
             .place = place_from(fields["at"], setting.script)}});
}

Map write_error(const std::exception_ptr& thrown, const ErrorSetting& setting, int causes_left) {
  const Error error = Error::from(thrown);
  Map fields{{"message", redact_secrets(error.message())}, {"code", visible_code(error)}};
  if (!error.data().is_null()) fields.set("data", setting.convert(error.data()));
  if (error.in_doubt()) fields.set("unknown", true);
  if (Value call = setting.failures ? setting.failures->call_that_threw(thrown) : Value{}; !call.is_null())
    fields.set("thrown", std::move(call));
  if (error.cause() && causes_left > 0)
    fields.set("cause", write_error(error.cause(), setting, causes_left - 1));
  return fields;
}

}  // namespace

void Failures::add_request(std::int64_t id, const std::exception_ptr& error) {
  const std::lock_guard lock{mutex_};
  keep_latest(requests_, id, error);
  if (is_suspension(Error::from(error))) parking_ = error;
}

void Failures::throw_if_parked() const {
  const std::lock_guard lock{mutex_};
  if (parking_) std::rethrow_exception(parking_);
}

std::exception_ptr Failures::of_request(std::int64_t id) const {
  const std::lock_guard lock{mutex_};
  const auto found = requests_.find(id);
  return found == requests_.end() ? nullptr : found->second;
}

void Failures::add_call(std::int64_t id, const std::exception_ptr& error) {
  const std::lock_guard lock{mutex_};
  keep_latest(calls_, id, error);
}

Value Failures::call_that_threw(const std::exception_ptr& error) const {
  const std::lock_guard lock{mutex_};
  for (const auto& [id, thrown] : calls_) {
    if (thrown == error) return id;
  }
  return {};
}

std::exception_ptr error_from(const rpc::Fault& fault, const ErrorSetting& setting) {
  return read_error(fault.message, fault.data, setting);
}

rpc::Fault fault_from(const std::exception_ptr& error, const ErrorSetting& setting) {
  Map data = write_error(error, setting, kMostCauses);
  const bool is_in_message = *data.find("code") == kProtocolBroken;
  rpc::Fault fault{is_in_message ? rpc::kInvalidParams : rpc::kServerError, to_text(*data.find("message"))};
  data.erase("message");
  fault.data = std::move(data);
  return fault;
}

}  // namespace ebb::kernel::hosts
