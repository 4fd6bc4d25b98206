// Assertions about the errors that Ebb throws.
#pragma once

#include <gtest/gtest.h>

#include "ebb/error.hpp"

namespace ebb::testing {

/// The Error that `call` throws. Fails the test if it throws none.
template <class Call>
Error error_of(Call&& call) {
  try {
    call();
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "nothing was thrown";
  return {"", ""};
}

}  // namespace ebb::testing
