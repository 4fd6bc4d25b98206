// What the drivers saw during one send of a change. It decides whether a send that ends in an error has
// failed, or is unknown. Any thread or fiber may use it.
//
// A call leaves a mark if it changed something, or may have. A mark stays whatever becomes of the call's
// error, so no layer has to pass doubt on. An error is known by its identity, or by that of a cause.
#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>

namespace ebb {

enum class Mark : std::uint8_t { None, InDoubt, Applied };

/// A handle: its copies share what they know.
class Evidence {
 public:
  using Pause = std::optional<std::chrono::milliseconds>;

  struct Judgement {
    /// Something may have changed, so the outcome is unknown.
    bool is_unknown = false;
    /// A call is known to have changed something. The refusal of a later send cannot take that back.
    bool applied = false;
    /// How long the other side asked to be left alone.
    Pause retry_after{};
    /// How many requests it made of the other side.
    std::size_t requests = 0;
    /// How far it got: how many calls it made, whatever each took.
    std::int64_t calls = 0;
    /// An action inside it has made its change, which another send would make again under a new key.
    bool has_inner_change = false;
  };

  /// The block of steps in which one error took the place of another.
  enum class Handler : std::uint8_t { Catch, Finally };

  Evidence();
  /// For one step. What is added to the part also counts for the whole.
  Evidence part() const;

  /// For a send that ended in `error`, or in none. `refused` is the author's word that the call behind that
  /// error did nothing.
  Judgement judge(const std::exception_ptr& error, bool refused) const;
  /// True if a call in this part left a mark, or an inner action made its change.
  bool has_mark() const;

  /// Requests are about to go to another service.
  void count_requests(std::size_t count = 1);
  /// A call of the change itself has ended, rather than the fetching of its credential.
  void count_call();
  /// For an inner action whose own receipt will be undone with the scope, so that it needs no mark.
  void add_inner_change();
  /// A driver's word on a call that returned.
  void add_answer(Mark mark, Pause retry_after = {});
  /// A driver's word on a call that threw. It wins over what the error says.
  void add_failure(const std::exception_ptr& error, Mark mark, Pause retry_after = {});
  /// Any error on its way out. One that no driver has spoken for leaves the doubt that it claims.
  void add_error(const std::exception_ptr& error);
  /// The error of a `throw` step, by which the author says that the change failed.
  void add_authors_error(const std::exception_ptr& error);
  /// `thrown` came out of a handler of `replaced`, and goes on as `passed_on`.
  void add_replacement(Handler handler, const std::exception_ptr& replaced, const std::exception_ptr& thrown,
                       const std::exception_ptr& passed_on);
  /// Two items that ran at once both failed, and only `kept` goes on.
  void add_dropped(const std::exception_ptr& dropped, const std::exception_ptr& kept);

  /// Code is about to run that need not say what it changes: a user's controller.
  void add_unreported_work();
  /// For a timeout or a broken contract. It leaves doubt if this part ran such code, or cut short a call that
  /// no driver spoke for.
  void doubt_unreported_work(const std::exception_ptr& error);

 private:
  struct FailedCall;
  struct KnownError;
  struct Part;
  class Failures;
  std::shared_ptr<Part> part_;
};

}  // namespace ebb
