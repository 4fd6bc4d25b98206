#include "kernel/failure.hpp"

#include "ebb/log.hpp"

namespace ebb::kernel {

std::string_view visible_code(const Error& error) {
  const std::string& code = error.code();
  if (code.starts_with("ERR_CEL_") || code == "ERR_TYPE_MISMATCH") return "INTERNAL_ERROR";
  return code;
}

Map describe_failure(const Error& error) {
  Map fields{
      {"code", visible_code(error)}, {"message", redact_secrets(error.message())}, {"data", error.data()}};
  if (error.cause()) fields.set("cause", describe_failure(Error::from(error.cause())));
  return fields;
}

}  // namespace ebb::kernel
