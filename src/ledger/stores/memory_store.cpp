#include "ledger/stores/memory_store.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace ebb::ledger {
namespace {

struct MemoryTree {
  StoredTree stored;
  std::map<std::int64_t, std::int64_t> write_ids;  // by sequence
  std::set<ResourceKey> resources;
  /// It may be bound to another tree by now.
  std::string key;
};

struct MemoryLease {
  Time granted;
  Millis length;
  Service service{};
};

class MemoryStore final : public Store {
 public:
  explicit MemoryStore(std::shared_ptr<Environment> environment) : environment_{std::move(environment)} {}

  std::string name() const override { return "memory"; }
  std::string identity() override { return ""; }

  Time join(const std::string& owner, Millis lease) override {
    const std::lock_guard lock{mutex_};
    leases_[owner] = {now(), lease};
    return now();
  }

  std::optional<Time> renew(const std::string& owner, Millis lease) override {
    const std::lock_guard lock{mutex_};
    if (!leases_.contains(owner)) return std::nullopt;
    leases_[owner].granted = now();
    leases_[owner].length = lease;
    return now();
  }

  void leave(const std::string& owner) override {
    const std::lock_guard lock{mutex_};
    remove(owner);
  }

  void serve(const std::string& owner, const Service& service) override {
    const std::lock_guard lock{mutex_};
    if (!leases_.contains(owner)) return;
    leases_[owner].service = service;
  }

  std::size_t workers(const std::optional<std::string>& name_space) override {
    const std::lock_guard lock{mutex_};
    return std::ranges::count_if(leases_, [&](const auto& entry) {
      const Service& service = entry.second.service;
      return service.runs_worker && (!name_space || service.name_space == *name_space) &&
             !has_lapsed(entry.first);
    });
  }

  std::set<std::string> served_journals(const std::string& name_space) override {
    const std::lock_guard lock{mutex_};
    std::set<std::string> journals;
    for (const auto& [owner, lease] : leases_) {
      if (lease.service.name_space == name_space && !has_lapsed(owner))
        journals.insert(lease.service.journals.begin(), lease.service.journals.end());
    }
    return journals;
  }

  std::vector<WriteResult> write(std::span<const Write> writes) override {
    const std::lock_guard lock{mutex_};
    std::vector<WriteResult> results;
    results.reserve(writes.size());
    for (const Write& write : writes) results.push_back(apply(write));
    return results;
  }

  void post_news(const std::string& id, const News& news) override {
    const std::lock_guard lock{mutex_};
    MemoryTree* tree = find(id);
    if (!tree) return;
    tree->stored.news.push_back(news);
    flag(tree->stored.head, kLateNews);
  }

  ClaimResult claim(const std::string& owner, const std::string& id) override {
    const std::lock_guard lock{mutex_};
    MemoryTree* tree = find(id);
    if (!tree) return ClaimResult::Missing;
    if (!leases_.contains(owner)) return ClaimResult::Busy;
    restart_future_leases();
    Head& head = tree->stored.head;
    if (!head.owner.empty() && head.owner != owner) {
      if (!has_lapsed(head.owner)) return ClaimResult::Busy;
      remove(std::string{head.owner});
    }
    head.owner = owner;
    active_.insert(id);
    return ClaimResult::Claimed;
  }

  std::vector<std::string> claim_due(const std::string& owner, const DueQuery& query) override {
    const std::lock_guard lock{mutex_};
    if (!leases_.contains(owner)) return {};
    if (query.queue.empty()) {
      restart_future_leases();
      hasten_future_trees();
    }
    for (const auto& [other, lease] : std::map{leases_}) {
      if (other != owner && has_lapsed(other)) remove(other);
    }
    std::vector<std::pair<Time, std::string>> due;
    for (const std::string& id : active_) {
      const Head& head = trees_.at(id).stored.head;
      if (is_due(head, query.name_space) && suits(head.summary, query))
        due.emplace_back(*head.summary.due_at, id);
    }
    std::ranges::sort(due);
    if (query.latest_first) std::ranges::reverse(due);
    std::vector<std::string> claimed;
    for (const auto& [due_at, id] : due) {
      if (claimed.size() == query.limit) break;
      trees_.at(id).stored.head.owner = owner;
      claimed.push_back(id);
    }
    return claimed;
  }

  std::vector<std::string> due_queues(const std::string& name_space) override {
    const std::lock_guard lock{mutex_};
    std::set<std::string> queues;
    for (const std::string& id : active_) {
      const Head& head = trees_.at(id).stored.head;
      if (is_due(head, name_space) && !head.summary.queue.empty()) queues.insert(head.summary.queue);
    }
    return {queues.begin(), queues.end()};
  }

  std::vector<std::string> owned_by(const std::string& owner) override {
    const std::lock_guard lock{mutex_};
    return held_by(owner);
  }

  void give_up(const std::string& owner, const std::string& id, const Summary& summary) override {
    const std::lock_guard lock{mutex_};
    MemoryTree* tree = find(id);
    if (!tree || tree->stored.head.owner != owner) return;
    Head& head = tree->stored.head;
    const bool keeps_news = (head.summary.attention & kLateNews) && !(summary.attention & kUnreadable);
    const Summary before = std::exchange(head.summary, summary);
    head.summary.status = before.status;
    head.summary.journal = before.journal;
    if (keeps_news) flag(head, kLateNews);
    head.updated_at = now();
    release(head);
  }

  std::optional<StoredTree> load_from(const std::string& id, std::int64_t sequence) override {
    const std::lock_guard lock{mutex_};
    const MemoryTree* tree = find(id);
    if (!tree) return std::nullopt;
    const auto& [head, entries, news] = tree->stored;
    const auto first = std::ranges::lower_bound(entries, sequence, {}, &Entry::sequence);
    return StoredTree{as_read(head), {first, entries.end()}, news};
  }

  std::vector<Head> list(const ListQuery& query) override {
    const std::lock_guard lock{mutex_};
    if (query.oldest_first) return page(trees_.upper_bound(query.after), trees_.end(), query);
    const auto end = query.after.empty() ? trees_.end() : trees_.lower_bound(query.after);
    return page(std::make_reverse_iterator(end), trees_.rend(), query);
  }

  std::optional<KeyBinding> find_key(const std::string& key) override {
    const std::lock_guard lock{mutex_};
    const auto found = keys_.find(key);
    return found == keys_.end() ? std::nullopt : std::optional{found->second};
  }

  bool bind_key(const std::string& key, const KeyBinding& binding, const std::string& replaced) override {
    const std::lock_guard lock{mutex_};
    KeyBinding& bound = keys_.try_emplace(key, binding).first->second;
    if (bound.tree != replaced && bound.tree != binding.tree) return false;
    bound = binding;
    trees_.at(binding.tree).key = key;
    return true;
  }

  Pruned prune(const std::string& name_space, Time before, std::size_t limit) override {
    const std::lock_guard lock{mutex_};
    Pruned pruned;
    for (auto& [id, tree] : trees_) {
      if (tree.stored.head.pruned || !has_rested(tree, name_space, before)) continue;
      if (pruned.trees == limit) return {limit, true};
      drop_payloads(tree);
      ++pruned.trees;
    }
    return pruned;
  }

  std::vector<std::string> forget(const std::string& name_space, Time before,
                                  std::span<const OldTree> trees) override {
    const std::lock_guard lock{mutex_};
    std::map<std::string, std::string> chosen;
    for (const auto& [id, earlier_below] : trees) {
      const MemoryTree* tree = find(id);
      if (tree && has_rested(*tree, name_space, before)) chosen[id] = earlier_below;
    }
    for (const auto& [id, earlier_below] : chosen) drop_payloads(trees_.at(id));

    std::vector<std::string> deleted;
    for (const auto& [id, earlier_below] : chosen) {
      const auto shows_a_conflict = [&, &below = earlier_below](const ResourceKey& resource) {
        return !resource.id.empty() && may_be_undone_below(below, name_space, resource);
      };
      if (std::ranges::any_of(trees_.at(id).resources, shows_a_conflict)) continue;
      erase(id);
      deleted.push_back(id);
    }
    return deleted;
  }

 private:
  Time now() const { return std::chrono::floor<Millis>(environment_->now()); }

  MemoryTree* find(const std::string& id) {
    const auto found = trees_.find(id);
    return found == trees_.end() ? nullptr : &found->second;
  }

  bool holds_its_key(const MemoryTree& tree) const {
    return keys_.contains(tree.key) && keys_.at(tree.key).tree == tree.stored.head.id;
  }

  bool has_rested(const MemoryTree& tree, const std::string& name_space, Time before) const {
    const Head& head = tree.stored.head;
    if (holds_its_key(tree) && head.updated_at + keys_.at(tree.key).lifetime > now()) return false;
    return head.is_at_rest() && head.updated_at < before && head.origin.name_space == name_space;
  }

  void drop_payloads(MemoryTree& tree) {
    if (holds_its_key(tree)) keys_.erase(tree.key);
    for (Entry& entry : tree.stored.entries) entry.payloads = nullptr;
    for (News& news : tree.stored.news) news.payloads = nullptr;
    tree.stored.head.pruned = true;
  }

  bool may_be_undone_below(const std::string& below, const std::string& name_space,
                           const ResourceKey& resource) const {
    const std::set<std::string>& naming = by_resource_.at(resource);
    return std::any_of(naming.begin(), naming.lower_bound(below), [&](const std::string& id) {
      const Head& head = trees_.at(id).stored.head;
      return head.origin.name_space == name_space && !(head.pruned && head.is_at_rest());
    });
  }

  void erase(const std::string& id) {
    for (const ResourceKey& resource : trees_.at(id).resources) {
      std::set<std::string>& naming = by_resource_.at(resource);
      naming.erase(id);
      if (naming.empty()) by_resource_.erase(resource);
    }
    trees_.erase(id);
  }

  bool has_lapsed(const std::string& owner) const {
    const MemoryLease& lease = leases_.at(owner);
    return lease.granted + lease.length <= now();
  }

  void restart_future_leases() {
    for (auto& [owner, lease] : leases_) {
      if (lease.granted > now() + kClockTolerance) lease.granted = now();
    }
  }

  void hasten_future_trees() {
    for (const std::string& id : active_) {
      Head& head = trees_.at(id).stored.head;
      if (head.owner.empty() && head.summary.due_since > now() + kClockTolerance)
        head.summary.due_at = head.summary.due_since = now();
    }
  }

  std::vector<std::string> held_by(const std::string& owner) const {
    std::vector<std::string> ids;
    std::ranges::copy_if(active_, std::back_inserter(ids),
                         [&](const std::string& id) { return trees_.at(id).stored.head.owner == owner; });
    return ids;
  }

  void remove(const std::string& owner) {
    leases_.erase(owner);
    for (const std::string& id : held_by(owner)) {
      Head& head = trees_.at(id).stored.head;
      head.owner.clear();
      flag(head, kOwnerLost);
    }
  }

  void flag(Head& head, Attention attention) {
    head.summary.attention |= attention;
    head.summary.due_at = head.summary.due_since = now();
    head.summary.queue.clear();
    head.summary.needs.clear();
    active_.insert(head.id);
  }

  void release(Head& head) {
    head.owner.clear();
    if (!head.summary.due_at) active_.erase(head.id);
  }

  WriteResult apply(const Write& write) {
    MemoryTree* tree = find(write.tree);
    if (!tree) {
      if (!write.origin || !leases_.contains(write.owner)) return WriteResult::Fenced;
      tree = &trees_[write.tree];
      tree->stored.head = {.id = write.tree, .origin = *write.origin, .owner = write.owner};
      active_.insert(write.tree);
    }
    const auto later = tree->write_ids.lower_bound(write.entry.sequence);
    if (later != tree->write_ids.end()) {
      const bool repeat = later->first == write.entry.sequence && later->second == write.id;
      return repeat ? WriteResult::Done : WriteResult::Fenced;
    }
    Head& head = tree->stored.head;
    if (head.owner != write.owner) return WriteResult::Fenced;

    if (write.compact) compact(*tree);
    tree->stored.entries.push_back(write.entry);
    tree->write_ids[write.entry.sequence] = write.id;
    tree->resources.insert(write.resources.begin(), write.resources.end());
    for (const ResourceKey& resource : write.resources) by_resource_[resource].insert(write.tree);
    if (write.summary) {
      head.summary = *write.summary;
      head.updated_at = now();
      if (std::ssize(tree->stored.news) > write.news_read) flag(head, kLateNews);
    }
    if (write.release) release(head);
    return WriteResult::Done;
  }

  static void compact(MemoryTree& tree) {
    for (const Entry& entry : tree.stored.entries) {
      if (entry.payloads.is_null()) tree.write_ids.erase(entry.sequence);
    }
    std::erase_if(tree.stored.entries, [](const Entry& entry) { return entry.payloads.is_null(); });
  }

  bool is_due(const Head& head, const std::string& name_space) const {
    return head.owner.empty() && head.origin.name_space == name_space && head.summary.due_at &&
           *head.summary.due_at <= now();
  }

  static bool suits(const Summary& summary, const DueQuery& query) {
    const auto is_handled = [&](const std::string& need) {
      return std::ranges::count(query.handlers, need) > 0;
    };
    return summary.queue == query.queue && std::ranges::all_of(summary.needs, is_handled);
  }

  Head as_read(Head head) const {
    if (!head.owner.empty() && has_lapsed(head.owner)) head.summary.attention |= kOwnerLost;
    return head;
  }

  template <class Iterator>
  std::vector<Head> page(Iterator next, const Iterator& end, const ListQuery& query) const {
    std::vector<Head> heads;
    for (; next != end && heads.size() < query.limit; ++next) {
      Head head = as_read(next->second.stored.head);
      if (!query.admits(head)) continue;
      const auto is_asked_for = [&](const ResourceKey& named) { return query.asks_for(named); };
      if (query.resource && std::ranges::none_of(next->second.resources, is_asked_for)) continue;
      heads.push_back(std::move(head));
    }
    return heads;
  }

  std::shared_ptr<Environment> environment_;
  std::mutex mutex_;
  std::map<std::string, MemoryLease> leases_;
  std::map<std::string, MemoryTree> trees_;
  std::map<std::string, KeyBinding> keys_;
  std::map<ResourceKey, std::set<std::string>> by_resource_;
  std::set<std::string> active_;  // the trees that have an owner or a due time
};

}  // namespace

std::shared_ptr<Store> make_memory_store(std::shared_ptr<Environment> environment) {
  return std::make_shared<MemoryStore>(std::move(environment));
}

}  // namespace ebb::ledger
