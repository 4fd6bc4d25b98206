// The exception that Ebb throws, and that controllers throw to give manifests a code to catch.
#pragma once

#include <exception>
#include <string>

#include "ebb/value.hpp"

namespace ebb {

struct ErrorDetails {
  /// What a manifest sees as `error.data`.
  Value data{};
  std::exception_ptr cause{};
  /// True if an outside change may have happened all the same: a timeout after sending, say.
  bool in_doubt = false;
  /// The line of a script that threw it. Logs and the terminal show it, and a manifest does not see it.
  std::string place{};
};

class Error : public std::exception {
 public:
  Error(std::string code, std::string message, ErrorDetails details = {});

  /// Any exception as an Error. One of another class gets the code INTERNAL_ERROR and keeps its message.
  static Error from(const std::exception_ptr& exception);

  const std::string& code() const { return code_; }
  const std::string& message() const { return message_; }
  const Value& data() const { return details_.data; }
  const std::exception_ptr& cause() const { return details_.cause; }
  /// True if this error or any of its causes is in doubt.
  bool in_doubt() const;
  /// Its own, or else that of its nearest cause that has one. It may be empty.
  std::string place() const;
  const char* what() const noexcept override { return message_.c_str(); }

  /// `{code, message, data, cause?}`, as CEL sees `error`.
  Value to_value() const;

 private:
  std::string code_;
  std::string message_;
  ErrorDetails details_;
};

}  // namespace ebb
