// The spans of boundaries, actions and undos. They name the ledger's records, and hold no input or output.
#pragma once

#include <exception>
#include <functional>

#include "context/span.hpp"
#include "ledger/calls/boundary.hpp"
#include "ledger/tree/ids.hpp"

namespace ebb::ledger {

/// Calls `run`, which opens the boundary and runs the body that it is given, inside a span.
Value in_boundary_span(const NewScope& wanted, const Body& body,
                       const std::function<Value(const Body&)>& run);

/// One round of sends for a receipt, in the trace of its scope whoever makes it. Needs the lock.
class [[nodiscard]] ReceiptSpan {
 public:
  ReceiptSpan(OwnedTree& owned, const Receipt& receipt, Phase phase);
  /// Once the receipt has the outcome.
  void describe_end(int sends, const std::exception_ptr& error);

 private:
  const Receipt& receipt_;
  telemetry::Span span_;
};

}  // namespace ebb::ledger
