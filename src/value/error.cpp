#include "ebb/error.hpp"

namespace ebb {

Error::Error(std::string code, std::string message, ErrorDetails details)
    : code_{std::move(code)}, message_{std::move(message)}, details_{std::move(details)} {}

Error Error::from(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& error) {
    const auto* wrapper = dynamic_cast<const std::nested_exception*>(&error);
    return {"INTERNAL_ERROR", error.what(), {.cause = wrapper ? wrapper->nested_ptr() : nullptr}};
  } catch (...) {
    return {"INTERNAL_ERROR", "something was thrown that is not an exception"};
  }
}

bool Error::in_doubt() const { return details_.in_doubt || (cause() && from(cause()).in_doubt()); }

std::string Error::place() const {
  return details_.place.empty() && cause() ? from(cause()).place() : details_.place;
}

Value Error::to_value() const {
  Map fields{{"code", code_}, {"message", message_}, {"data", data()}};
  if (cause()) fields.set("cause", from(cause()).to_value());
  return fields;
}

}  // namespace ebb
