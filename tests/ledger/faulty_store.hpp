// One process's way to a store, which a test can break.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "ebb/error.hpp"
#include "ledger/stores/store.hpp"

namespace ebb::ledger::tests {

class FaultyStore final : public Store {
 public:
  explicit FaultyStore(std::shared_ptr<Store> store) : store_{std::move(store)} {}

  /// Every call fails, for certain.
  std::atomic<bool> down = false;
  /// This many writes land, but get no answer.
  std::atomic<int> answers_to_lose = 0;
  /// The next claim that takes something gets no answer.
  std::atomic<bool> lose_claim = false;
  std::atomic<int> write_calls = 0;
  std::atomic<std::size_t> entries_read = 0;
  // Set these before anything can call them.
  std::function<void()> before_writing = [] {};
  std::function<void()> before_claiming = [] {};
  std::function<void()> before_binding = [] {};
  std::function<void()> before_giving_up = [] {};

  /// Removes the latest owner, as another would once its lease had lapsed.
  void evict() {
    const std::lock_guard lock{mutex_};
    store_->leave(owner_);
  }

  std::string name() const override { return "the test store"; }
  std::string identity() override { return up().identity(); }
  Time join(const std::string& owner, Millis lease) override {
    const std::lock_guard lock{mutex_};
    return up().join(owner_ = owner, lease);
  }
  std::optional<Time> renew(const std::string& owner, Millis lease) override {
    return up().renew(owner, lease);
  }
  void leave(const std::string& owner) override { up().leave(owner); }
  void serve(const std::string& owner, const Service& service) override { up().serve(owner, service); }
  std::size_t workers(const std::optional<std::string>& name_space) override {
    return up().workers(name_space);
  }
  std::set<std::string> served_journals(const std::string& name_space) override {
    return up().served_journals(name_space);
  }
  std::vector<WriteResult> write(std::span<const Write> writes) override {
    ++write_calls;
    before_writing();
    std::vector<WriteResult> results = up().write(writes);
    if (answers_to_lose > 0) {
      --answers_to_lose;
      throw_unanswered();
    }
    return results;
  }
  void post_news(const std::string& tree, const News& news) override { up().post_news(tree, news); }
  ClaimResult claim(const std::string& owner, const std::string& tree) override {
    return up().claim(owner, tree);
  }
  std::vector<std::string> claim_due(const std::string& owner, const DueQuery& query) override {
    before_claiming();
    std::vector<std::string> claimed = up().claim_due(owner, query);
    if (!claimed.empty() && lose_claim.exchange(false)) throw_unanswered();
    return claimed;
  }
  std::vector<std::string> due_queues(const std::string& name_space) override {
    return up().due_queues(name_space);
  }
  std::vector<std::string> owned_by(const std::string& owner) override { return up().owned_by(owner); }
  void give_up(const std::string& owner, const std::string& tree, const Summary& summary) override {
    before_giving_up();
    up().give_up(owner, tree, summary);
  }
  std::optional<StoredTree> load_from(const std::string& tree, std::int64_t sequence) override {
    std::optional<StoredTree> stored = up().load_from(tree, sequence);
    if (stored) entries_read += stored->entries.size();
    return stored;
  }
  std::vector<Head> list(const ListQuery& query) override { return up().list(query); }
  std::optional<KeyBinding> find_key(const std::string& key) override { return up().find_key(key); }
  bool bind_key(const std::string& key, const KeyBinding& binding, const std::string& replaced) override {
    before_binding();
    return up().bind_key(key, binding, replaced);
  }
  Pruned prune(const std::string& name_space, Time before, std::size_t limit) override {
    return up().prune(name_space, before, limit);
  }
  std::vector<std::string> forget(const std::string& name_space, Time before,
                                  std::span<const OldTree> trees) override {
    return up().forget(name_space, before, trees);
  }

 private:
  Store& up() const {
    if (down) throw Error{kStoreUnavailable, "the test store is down"};
    return *store_;
  }
  [[noreturn]] static void throw_unanswered() {
    throw Error{kStoreUnavailable, "the test store did not answer", {.in_doubt = true}};
  }

  std::shared_ptr<Store> store_;
  std::mutex mutex_;
  std::string owner_;
};

}  // namespace ebb::ledger::tests
