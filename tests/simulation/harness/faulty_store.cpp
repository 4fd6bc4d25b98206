#include "tests/simulation/harness/faulty_store.hpp"

namespace ebb::simulation {
namespace {

using namespace ledger;

class FaultyStore final : public Store {
 public:
  FaultyStore(Stage& stage, Machine& machine, SharedStore& shared)
      : stage_{stage},
        machine_{machine},
        shared_{shared},
        store_{*shared.direct},
        link_{stage, machine, shared.server} {}

  std::string name() const override { return "the simulated store"; }

  std::string identity() override { return shared_.identity; }

  Time join(const std::string& owner, Millis lease) override {
    link_.arrive();
    machine_.owners.insert(owner);
    shared_.lease_ends[owner] = stage_.uptime() + lease;
    stage_.note("join", "{} as {}", machine_.name(), owner);
    return link_.answer(store_.join(owner, lease));
  }

  std::optional<Time> renew(const std::string& owner, Millis lease) override {
    link_.arrive();
    if (machine_.fenced_owners.contains(owner))
      stage_.broken(owner + " was renewed in the ledger after it was fenced");
    const std::optional<Time> renewed = store_.renew(owner, lease);
    if (renewed) shared_.lease_ends[owner] = stage_.uptime() + lease;
    link_.depart();
    if (!renewed) machine_.note_fenced(owner, shared_.server.role);
    return renewed;
  }

  void leave(const std::string& owner) override {
    link_.arrive();
    store_.leave(owner);
    shared_.lease_ends.erase(owner);
    link_.depart();
  }

  void serve(const std::string& owner, const Service& service) override {
    link_.arrive();
    store_.serve(owner, service);
    link_.depart();
  }

  std::size_t workers(const std::optional<std::string>& name_space) override {
    link_.arrive();
    return link_.answer(store_.workers(name_space));
  }

  std::set<std::string> served_journals(const std::string& name_space) override {
    link_.arrive();
    return link_.answer(store_.served_journals(name_space));
  }

  std::vector<WriteResult> write(std::span<const Write> writes) override {
    link_.arrive();
    link_.may_hold_up(
        [&] { return [this, late = std::vector(writes.begin(), writes.end())] { apply(late); }; });
    return link_.answer(apply(writes));
  }

  void post_news(const std::string& tree, const News& news) override {
    link_.arrive();
    store_.post_news(tree, news);
    machine_.last_news[tree] = stage_.tick();
    shared_.on_late_news(tree);
    stage_.note("news", "{}: {}", machine_.name(), tree);
    link_.depart();
  }

  ClaimResult claim(const std::string& owner, const std::string& tree) override {
    link_.arrive();
    const ClaimResult result = store_.claim(owner, tree);
    if (result == ClaimResult::Claimed) note_claim(tree);
    return link_.answer(result);
  }

  std::vector<std::string> claim_due(const std::string& owner, const DueQuery& query) override {
    link_.arrive();
    std::vector<std::string> trees = store_.claim_due(owner, query);
    for (const std::string& tree : trees) note_claim(tree);
    return link_.answer(std::move(trees));
  }

  std::vector<std::string> due_queues(const std::string& name_space) override {
    link_.arrive();
    return link_.answer(store_.due_queues(name_space));
  }

  std::vector<std::string> owned_by(const std::string& owner) override {
    link_.arrive();
    return link_.answer(store_.owned_by(owner));
  }

  void give_up(const std::string& owner, const std::string& tree, const Summary& summary) override {
    link_.arrive();
    stage_.note("give up", "{}: {}", machine_.name(), tree);
    store_.give_up(owner, tree, summary);
    link_.depart();
  }

  std::optional<StoredTree> load_from(const std::string& tree, std::int64_t sequence) override {
    link_.arrive();
    return link_.answer(store_.load_from(tree, sequence));
  }

  std::vector<Head> list(const ListQuery& query) override {
    link_.arrive();
    if (query.resource) machine_.searches.push_back(stage_.tick());
    return link_.answer(store_.list(query));
  }

  std::optional<KeyBinding> find_key(const std::string& key) override {
    link_.arrive();
    return link_.answer(store_.find_key(key));
  }

  bool bind_key(const std::string& key, const KeyBinding& binding, const std::string& replaced) override {
    link_.arrive();
    return link_.answer(store_.bind_key(key, binding, replaced));
  }

  Pruned prune(const std::string& name_space, Time before, std::size_t limit) override {
    link_.arrive();
    return link_.answer(store_.prune(name_space, before, limit));
  }

  std::vector<std::string> forget(const std::string& name_space, Time before,
                                  std::span<const OldTree> trees) override {
    link_.arrive();
    return link_.answer(store_.forget(name_space, before, trees));
  }

 private:
  void note_claim(const std::string& tree) {
    stage_.note("claim", "{} takes {}", machine_.name(), tree);
    if (store_.load(tree)->head.summary.attention & (kOwnerLost | kLateNews)) shared_.on_takeover(tree);
  }

  std::vector<WriteResult> apply(std::span<const Write> writes) {
    std::vector<WriteResult> results;
    for (const Write& write : writes) {
      const std::optional<StoredTree> before = store_.load(write.tree);
      const bool done = results.emplace_back(store_.write({&write, 1}).front()) == WriteResult::Done;
      stage_.note(done ? "write" : "write fenced", "{}: {} #{}{}", machine_.name(), write.tree,
                  write.entry.sequence, write.release ? " releases" : "");
      if (done && before && before->head.owner != write.owner &&
          before->entries.back().sequence < write.entry.sequence) {
        stage_.broken(write.tree + " was written by a process that had been fenced");
      }
    }
    return results;
  }

  Stage& stage_;
  Machine& machine_;
  SharedStore& shared_;
  Store& store_;
  Link link_;
};

}  // namespace

std::shared_ptr<ledger::Store> faulty_store(Stage& stage, Machine& machine, SharedStore& shared) {
  return std::make_shared<FaultyStore>(stage, machine, shared);
}

}  // namespace ebb::simulation
