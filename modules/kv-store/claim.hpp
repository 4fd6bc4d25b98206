// One caller's attempt to own a key, shared by leases and idempotency records.
//
// The record is `{holder, settled, value?}`, as Telo writes it, so both runtimes can share a store. A Once
// may add `receipts`. Every write after the first presents the version last seen, so a holder whose time ran
// out cannot disturb the next one. These writes are bookkeeping, and no part of a change that they are made
// in.
#pragma once

#include <string>
#include <utility>

#include "ebb/config.hpp"
#include "ebb/context.hpp"
#include "modules/kv-store/store.hpp"

namespace ebb::modules::kv_store {

/// Refuses zero: a record that expires at once excludes nobody.
inline std::chrono::milliseconds read_ttl(const Config& field) {
  const std::chrono::milliseconds ttl = field.duration();
  if (ttl.count() == 0) throw field.invalid("must be at least 1ms");
  return ttl;
}

/// One fiber at a time may use a claim.
class Claim {
 public:
  /// Who has the key instead.
  struct Rival {
    /// Null if their record went before it could be read.
    Value holder;
    bool settled = false;
    Value result;
    /// Null while their body runs, and if it left none.
    Value receipts;
    Version version;
  };

  Claim(Store& store, std::string key, Value holder)
      : store_{&store}, key_{std::move(key)}, holder_{std::move(holder)} {}

  const Value& holder() const { return holder_; }

  /// Nothing if the key is now ours.
  std::optional<Rival> take(std::chrono::milliseconds ttl) {
    const ContextScope scope{outside_change()};
    if (adopt(store_->put_if_absent(key_, pending_record(), ttl))) return std::nullopt;
    return current_rival();
  }

  /// Replaces a record that no longer counts. Nothing if the key is now ours; else whoever came first.
  std::optional<Rival> take_from(const Rival& rival, std::chrono::milliseconds ttl) {
    const ContextScope scope{outside_change()};
    if (adopt(store_->compare_and_set(key_, rival.version, pending_record(), ttl))) return std::nullopt;
    return take(ttl);
  }

  /// For a replay, whose earlier attempt may have died with the key: a record of our own holder is no rival.
  std::optional<Rival> take_back(std::chrono::milliseconds ttl) {
    const ContextScope scope{outside_change()};
    const std::optional<Record> record = store_->get(key_);
    const bool is_ours = record && record->value == pending_record();
    if (is_ours && adopt(store_->compare_and_set(key_, record->version, pending_record(), ttl)))
      return std::nullopt;
    return take(ttl);
  }

  /// Starts the `ttl` again. False if the key is no longer ours.
  bool renew(std::chrono::milliseconds ttl) {
    return guarded([&] { return adopt(store_->compare_and_set(key_, version_, pending_record(), ttl)); });
  }

  /// Leaves `result` for later callers. False if the key is no longer ours. Cancellation does not stop it.
  bool settle(const Value& result, const Value& receipts, std::chrono::milliseconds ttl) {
    Map record{{"holder", holder_}, {"settled", true}, {"value", result}};
    if (!receipts.is_null()) record.set("receipts", receipts);
    return leave(record, ttl);
  }

  /// The same without a result: the key stays taken on account of `receipts`.
  bool leave_unsettled(const Value& receipts, std::chrono::milliseconds ttl) {
    return leave(Map{{"holder", holder_}, {"settled", false}, {"receipts", receipts}}, ttl);
  }

  /// Frees the key, if it is still ours. Cancellation does not stop it.
  void release() {
    const ContextScope uncancellable{InvokeContext::current().with_cancellation({})};
    guarded([&] { return store_->compare_and_delete(key_, version_); });
  }

 private:
  static InvokeContext outside_change() { return InvokeContext::current().with_inside_change(false); }

  Value pending_record() const { return Map{{"holder", holder_}, {"settled", false}}; }

  Rival current_rival() const {
    const auto [record, version] = store_->get(key_).value_or(Record{});
    return {record["holder"], record["settled"] == true, record["value"], record["receipts"], version};
  }

  bool leave(const Value& record, std::chrono::milliseconds ttl) {
    const ContextScope uncancellable{InvokeContext::current().with_cancellation({})};
    return guarded([&] { return adopt(store_->compare_and_set(key_, version_, record, ttl)); });
  }

  bool adopt(std::optional<Version> written) {
    if (written) version_ = std::move(*written);
    return written.has_value();
  }

  /// A write that threw may have been made all the same. The next one then first reads its version.
  template <class Write>
  bool guarded(Write write) {
    const ContextScope scope{outside_change()};
    if (std::exchange(version_in_doubt_, true)) {
      const std::optional<Record> record = store_->get(key_);
      if (record && record->value == pending_record()) version_ = record->version;
    }
    const bool written = write();
    version_in_doubt_ = false;
    return written;
  }

  Store* store_;
  std::string key_;
  Value holder_;
  Version version_;
  bool version_in_doubt_ = false;
};

}  // namespace ebb::modules::kv_store
