// Errors as they travel. The program keeps its own exceptions, and they are known here by their callbacks.
#pragma once

#include <cstdint>
#include <exception>

#include "ebb/error.hpp"
#include "rpc/peer.hpp"

namespace ebb::sdk {

/// What a callback answered with. It is in doubt if the program says that the outcome is unknown.
class ProgramError : public Error {
 public:
  ProgramError(const rpc::Fault& fault, std::int64_t callback);
  std::int64_t callback() const { return callback_; }

 private:
  std::int64_t callback_;
};

/// True for a ProgramError, or a copy of one, that the author's `refused` has accepted.
bool is_refusal(const Error& error);

rpc::Fault fault_of(const std::exception_ptr& thrown);

}  // namespace ebb::sdk
