#include "context/evidence.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <new>
#include <unordered_map>

#include "ebb/cancellation.hpp"
#include "ebb/error.hpp"

namespace ebb {
namespace {

struct Thrown {
  const void* address = nullptr;
  /// Neither an Error nor a lack of memory, so a user's code threw it.
  bool is_foreign = true;
};

Thrown inspect(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& exception) {
    return {&exception,
            !dynamic_cast<const Error*>(&exception) && !dynamic_cast<const std::bad_alloc*>(&exception)};
  } catch (...) {
    return {};
  }
}

bool adds_doubt_to_its_cause(const Error& error) {
  if (error.code() == "EFFECT_OUTCOME_AMBIGUOUS") return true;
  return error.in_doubt() && !(error.cause() && Error::from(error.cause()).in_doubt());
}

}  // namespace

/// What a call that threw came to. The errors that wrap or rename its error share it.
struct Evidence::FailedCall {
  Mark mark = Mark::None;
  Pause retry_after{};
};

struct Evidence::KnownError {
  /// Held, so that no other exception gets its address.
  std::exception_ptr error;
  std::shared_ptr<FailedCall> call;
  /// The author's word that the change failed.
  bool is_authors = false;
};

struct Evidence::Part {
  using Count = std::atomic<std::int64_t>;

  void raise(Count Part::* count, std::int64_t by = 1) {
    for (Part* part = this; part; part = part->outer.get()) part->*count += by;
  }

  void add(Mark mark) {
    if (mark != Mark::None) raise(mark == Mark::Applied ? &Part::applied : &Part::in_doubt);
  }

  Part& whole() { return outer ? outer->whole() : *this; }

  std::shared_ptr<Part> outer;
  Count in_doubt = 0;
  Count applied = 0;
  Count unreported = 0;
  Count requests = 0;
  Count calls = 0;
  Count inner_changes = 0;

  // Only those of the whole are used.
  std::mutex mutex;
  std::unordered_map<const void*, KnownError> errors;
  Pause last_answers_retry_after;
};

/// The errors of the whole send, locked. New marks go to the part that it was made from.
class Evidence::Failures {
 public:
  explicit Failures(Part& part) : part_{part}, lock_{part.whole().mutex}, errors_{part.whole().errors} {}

  KnownError& set(const std::exception_ptr& error, std::shared_ptr<FailedCall> call, bool is_authors) {
    return errors_[inspect(error).address] = {error, std::move(call), is_authors};
  }

  std::shared_ptr<FailedCall> add_call(FailedCall call) {
    part_.add(call.mark);
    return std::make_shared<FailedCall>(call);
  }

  KnownError& find_or_add(const std::exception_ptr& exception) {
    const Thrown thrown = inspect(exception);
    if (const auto known = errors_.find(thrown.address); known != errors_.end()) return known->second;

    const Error error = Error::from(exception);
    const KnownError* cause = error.cause() ? &find_or_add(error.cause()) : nullptr;
    if (!cause && error.code() == kCancelledCode) part_.raise(&Part::unreported);
    KnownError& added = set(exception, cause ? cause->call : add_call({}),
                            thrown.is_foreign && (!cause || cause->is_authors));
    if (adds_doubt_to_its_cause(error)) doubt(*added.call);
    return added;
  }

  void doubt(FailedCall& call) {
    if (call.mark != Mark::None) return;
    call.mark = Mark::InDoubt;
    part_.add(call.mark);
  }

 private:
  Part& part_;
  const std::lock_guard<std::mutex> lock_;
  std::unordered_map<const void*, KnownError>& errors_;
};

Evidence::Evidence() : part_{std::make_shared<Part>()} {}

Evidence Evidence::part() const {
  Evidence inner;
  inner.part_->outer = part_;
  return inner;
}

Evidence::Judgement Evidence::judge(const std::exception_ptr& error, bool refused) const {
  Failures failures{*part_};
  const KnownError last = error ? failures.find_or_add(error) : KnownError{{}, failures.add_call({})};
  const auto remains = [&](Mark mark, std::int64_t count) {
    return count > (refused && last.call->mark == mark ? 1 : 0);
  };
  const bool in_doubt = remains(Mark::InDoubt, part_->in_doubt);
  const bool applied = remains(Mark::Applied, part_->applied) && (in_doubt || !last.is_authors);
  const Pause& asked = last.call->retry_after;
  return {.is_unknown = in_doubt || applied,
          .applied = applied,
          .retry_after = asked ? asked : part_->whole().last_answers_retry_after,
          .requests = static_cast<std::size_t>(part_->requests),
          .calls = part_->calls,
          .has_inner_change = part_->inner_changes > 0};
}

bool Evidence::has_mark() const {
  return part_->in_doubt > 0 || part_->applied > 0 || part_->inner_changes > 0;
}

void Evidence::count_requests(std::size_t count) {
  part_->raise(&Part::requests, static_cast<std::int64_t>(count));
}

void Evidence::count_call() { part_->raise(&Part::calls); }

void Evidence::add_inner_change() { part_->raise(&Part::inner_changes); }

void Evidence::add_answer(Mark mark, Pause retry_after) {
  part_->add(mark);
  if (!retry_after) return;
  const std::lock_guard lock{part_->whole().mutex};
  part_->whole().last_answers_retry_after = retry_after;
}

void Evidence::add_failure(const std::exception_ptr& error, Mark mark, Pause retry_after) {
  Failures failures{*part_};
  failures.set(error, failures.add_call({mark, retry_after}), false);
}

void Evidence::add_error(const std::exception_ptr& error) { Failures{*part_}.find_or_add(error); }

void Evidence::add_authors_error(const std::exception_ptr& error) {
  Failures{*part_}.find_or_add(error).is_authors = true;
}

void Evidence::add_replacement(Handler handler, const std::exception_ptr& replaced,
                               const std::exception_ptr& thrown, const std::exception_ptr& passed_on) {
  Failures failures{*part_};
  const KnownError earlier = failures.find_or_add(replaced);
  const KnownError later = failures.find_or_add(thrown);
  const bool renames = later.is_authors && handler == Handler::Catch;
  if (later.is_authors && !renames) later.call->retry_after = earlier.call->retry_after;
  failures.set(passed_on, renames ? earlier.call : later.call, later.is_authors && earlier.is_authors);
}

void Evidence::add_dropped(const std::exception_ptr& dropped, const std::exception_ptr& kept) {
  Failures failures{*part_};
  const KnownError other = failures.find_or_add(dropped);
  KnownError& known = failures.find_or_add(kept);
  known.is_authors = known.is_authors && other.is_authors;
  known.call->retry_after = std::max(known.call->retry_after, other.call->retry_after);
}

void Evidence::add_unreported_work() { part_->raise(&Part::unreported); }

void Evidence::doubt_unreported_work(const std::exception_ptr& error) {
  Failures failures{*part_};
  const KnownError& known = failures.find_or_add(error);
  if (part_->unreported > 0) failures.doubt(*known.call);
}

}  // namespace ebb
