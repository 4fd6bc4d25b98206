#include "sdk/errors.hpp"

#include "ebb/effects.hpp"
#include "ebb/log.hpp"
#include "sdk/params.hpp"
#include "value/text.hpp"

namespace ebb::sdk {
namespace {

Map describe_error(const std::exception_ptr& thrown);

Map describe_own_fields(const Error& error) {
  Map fields{{"message", redact_secrets(error.message())}, {"code", error.code()}};
  if (!error.data().is_null()) fields.set("data", error.data());
  if (error.cause()) fields.set("cause", describe_error(error.cause()));
  return fields;
}

Map describe_error(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const ProgramError& error) {
    return {{"message", error.message()}, {"code", error.code()}, {"thrown", error.callback()}};
  } catch (const RollbackError& error) {
    Map fields = describe_own_fields(error);
    if (error.recovery_error()) fields.set("recoveryError", describe_error(error.recovery_error()));
    return fields;
  } catch (const InvalidParams& error) {
    return {{"message", error.message()}, {"code", error.code()}, {"inParams", true}};
  } catch (...) {
    return describe_own_fields(Error::from(thrown));
  }
}

}  // namespace

ProgramError::ProgramError(const rpc::Fault& fault, std::int64_t callback)
    : Error{fault.data["code"].is_null() ? "UnknownError" : to_text(fault.data["code"]),
            fault.message,
            {.data = fault.data["refused"] == Value{true} ? Value{Map{{"refused", true}}} : Value{},
             .in_doubt = fault.data["unknown"] == Value{true}}},
      callback_{callback} {}

bool is_refusal(const Error& error) { return error.data()["refused"] == Value{true}; }

rpc::Fault fault_of(const std::exception_ptr& thrown) {
  Map data = describe_error(thrown);
  rpc::Fault fault{data.contains("inParams") ? rpc::kInvalidParams : rpc::kServerError,
                   to_text(*data.find("message"))};
  data.erase("message");
  data.erase("inParams");
  fault.data = std::move(data);
  return fault;
}

}  // namespace ebb::sdk
