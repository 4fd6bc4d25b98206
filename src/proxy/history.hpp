// The calls of one name, as the ledger has them. Each call is a passive scope that is named after its tool,
// and a checkpoint is a scope of its own between them. Their ids put them in order.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/owner/core.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::proxy {

/// Of a call with several receipts, the last of these that one has.
enum class Status : std::uint8_t {
  /// The server said that the call failed, so there should be nothing to undo.
  Errored,
  Undone,
  /// A person has dealt with it.
  Dismissed,
  Undoable,
  /// For a later change to one of its resources to be undone.
  Waiting,
  Irreversible,
  Expired,
  /// The recipe no longer has its action.
  Unavailable,
  /// Its undo did, and is tried again.
  Failed,
  Refused,
  Running,
  Unknown
};
std::string_view to_string(Status status);

struct Change {
  std::string scope;
  std::string tool;
  ledger::Time at;
  Status status = Status::Errored;
  std::string reason{};
  /// The tool's own receipt, and `{inputs, captured, output}` of it.
  ledger::ReceiptIdentity receipt{};
  Value payloads{};
  std::vector<ledger::ResourceName> resources{};

  std::string receipt_id() const { return scope + "-" + receipt.name; }
};

struct Checkpoint {
  std::string scope;
  std::string name;
  ledger::Time at;
};

class History {
 public:
  explicit History(ledger::Core& core) : core_{core} {}

  /// Runs `call` as one entry.
  Value record(std::string_view tool, const std::function<Value()>& call) const;
  void mark(const std::string& name) const;
  /// The latest, or the latest with that name.
  std::optional<Checkpoint> find_checkpoint(const std::optional<std::string>& name) const;

  /// Gives `visit` each scope that is newer than `since`, newest first, for as long as it returns true.
  void walk(const std::string& since, const std::function<bool(const ledger::Head&)>& visit) const;
  /// Nothing if the scope is no call, or the call certainly changed nothing.
  std::optional<Change> change_in(const ledger::Head& head) const;
  std::optional<Checkpoint> checkpoint_in(const ledger::Head& head) const;

 private:
  ledger::Core& core_;
};

}  // namespace ebb::proxy
