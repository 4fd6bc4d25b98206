// A withdrawal is the cancellation by a caller that has only lost interest, as a client that hangs up.
//
// To all who watch a token it is a cancellation like any other. But work that must not be cut short can look
// past it, and still heed each real cancellation and each deadline, also those that come later.
#pragma once

#include <string>

#include "ebb/cancellation.hpp"

namespace ebb::io {

class WithdrawalSource {
 public:
  /// Its token is also cancelled when `parent` is.
  explicit WithdrawalSource(const CancellationToken& parent);

  const CancellationToken& token() const { return source_.token(); }
  /// As CancellationSource::cancel().
  void withdraw(std::string reason) const;

 private:
  CancellationSource source_;
};

/// True if `token` is that of a WithdrawalSource, or descends from one.
bool can_be_withdrawn(const CancellationToken& token);
/// True once such a source has been withdrawn, whatever else has cancelled `token`.
bool is_withdrawn(const CancellationToken& token);
/// A token that is cancelled by all that cancels `token`, except a withdrawal.
CancellationToken ignoring_withdrawal(const CancellationToken& token);

}  // namespace ebb::io
