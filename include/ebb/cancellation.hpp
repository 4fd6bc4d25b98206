// Cooperative cancellation: whoever starts work holds the source, and the work watches the token.
//
// Sources and tokens are handles to shared state. They are cheap to copy, and any thread may use them.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace ebb {

/// The code of the Error that cancelled work throws.
inline constexpr std::string_view kCancelledCode = "ERR_INVOKE_CANCELLED";

namespace detail {
struct CancellationState;
}

class CancellationToken {
 public:
  /// A token that is never cancelled.
  CancellationToken() = default;

  bool can_be_cancelled() const { return state_ != nullptr; }
  bool is_cancelled() const;
  /// Empty until cancelled.
  std::string reason() const;
  /// The earliest deadline of this token's source and of those it is linked to.
  std::optional<std::chrono::steady_clock::time_point> deadline() const;
  /// Throws Error ERR_INVOKE_CANCELLED, with the reason as its message.
  void throw_if_cancelled() const;

  bool operator==(const CancellationToken&) const = default;

 private:
  friend class CancellationSource;
  friend class CancellationCallback;
  friend struct detail::CancellationState;
  std::shared_ptr<detail::CancellationState> state_;
};

class CancellationSource {
 public:
  CancellationSource();
  /// A child: it is also cancelled, for the same reason, when `parent` is. Cancelling it spares the parent.
  explicit CancellationSource(const CancellationToken& parent);

  const CancellationToken& token() const { return token_; }
  /// Runs the callbacks before it returns. Only the first call counts.
  void cancel(std::string reason = "The call was cancelled") const;
  /// Of several deadlines the earliest counts.
  void cancel_at(std::chrono::steady_clock::time_point deadline,
                 std::string reason = "The deadline passed") const;
  void cancel_after(std::chrono::milliseconds delay, std::string reason = "The deadline passed") const;

 private:
  CancellationToken token_;
};

/// Calls a function once if the token is cancelled while this object lives; at once if it already is.
/// The function runs on the cancelling thread, and must neither wait nor throw. Once the destructor
/// returns, it is not running and never will.
class [[nodiscard]] CancellationCallback {
 public:
  CancellationCallback(const CancellationToken& token, std::function<void()> on_cancel);

 private:
  std::stop_callback<std::function<void()>> callback_;
};

}  // namespace ebb
