#include "tests/simulation/faulty_store.hpp"

#include "ebb/error.hpp"

namespace ebb::simulation {
namespace {

using namespace ledger;

constexpr Millis kStoreLatency{3};

class FaultyStore final : public Store {
 public:
  FaultyStore(Stage& stage, Machine& machine, World& world, Store& shared)
      : stage_{stage}, machine_{machine}, world_{world}, shared_{shared} {}

  std::string name() const override { return "the simulated store"; }

  std::string identity() override { return shared_.identity(); }

  Time join(const std::string& owner, Millis lease) override {
    arrive();
    machine_.owners.insert(owner);
    stage_.note("join", "{} as {}", machine_.name(), owner);
    return answer(shared_.join(owner, lease));
  }

  std::optional<Time> renew(const std::string& owner, Millis lease) override {
    arrive();
    return answer(shared_.renew(owner, lease));
  }

  void leave(const std::string& owner) override {
    arrive();
    shared_.leave(owner);
    depart();
  }

  void serve(const std::string& owner, const std::string& name_space,
             const std::vector<std::string>& journals) override {
    arrive();
    shared_.serve(owner, name_space, journals);
    depart();
  }

  std::set<std::string> served_journals(const std::string& name_space) override {
    arrive();
    return answer(shared_.served_journals(name_space));
  }

  std::vector<WriteResult> write(std::span<const Write> writes) override {
    arrive();
    if (is_faulty()) {
      stage_.after(stage_.up_to(2 * kLease),
                   [this, late = std::vector(writes.begin(), writes.end())] { apply(late); });
      lose_answer("write held up");
    }
    return answer(apply(writes));
  }

  void post_news(const std::string& tree, const News& news) override {
    arrive();
    shared_.post_news(tree, news);
    machine_.last_news[tree] = stage_.tick();
    world_.note_late_news(tree);
    stage_.note("news", "{}: {}", machine_.name(), tree);
    depart();
  }

  ClaimResult claim(const std::string& owner, const std::string& tree) override {
    arrive();
    const ClaimResult result = shared_.claim(owner, tree);
    if (result == ClaimResult::Claimed) note_claim(tree);
    return answer(result);
  }

  std::vector<std::string> claim_due(const std::string& owner, const DueQuery& query) override {
    arrive();
    std::vector<std::string> trees = shared_.claim_due(owner, query);
    for (const std::string& tree : trees) note_claim(tree);
    return answer(std::move(trees));
  }

  std::vector<std::string> due_queues(const std::string& name_space) override {
    arrive();
    return answer(shared_.due_queues(name_space));
  }

  std::vector<std::string> owned_by(const std::string& owner) override {
    arrive();
    return answer(shared_.owned_by(owner));
  }

  void give_up(const std::string& owner, const std::string& tree, const Summary& summary) override {
    arrive();
    stage_.note("give up", "{}: {}", machine_.name(), tree);
    shared_.give_up(owner, tree, summary);
    depart();
  }

  std::optional<StoredTree> load_from(const std::string& tree, std::int64_t sequence) override {
    arrive();
    return answer(shared_.load_from(tree, sequence));
  }

  std::vector<Head> list(const ListQuery& query) override {
    arrive();
    if (query.resource) machine_.searches.push_back(stage_.tick());
    return answer(shared_.list(query));
  }

  Pruned prune(const std::string& name_space, Time before, std::size_t limit) override {
    arrive();
    return answer(shared_.prune(name_space, before, limit));
  }

 private:
  bool is_faulty() { return stage_.fault(machine_.weather().store_fault); }

  void note_claim(const std::string& tree) {
    stage_.note("claim", "{} takes {}", machine_.name(), tree);
    if (shared_.load(tree)->head.summary.attention & (kOwnerLost | kLateNews)) world_.note_takeover(tree);
  }

  void arrive() {
    machine_.sleep(stage_.up_to(kStoreLatency));
    machine_.survive();
    if (is_faulty() && stage_.chance(20)) {
      cut_off_until_ = stage_.uptime() + stage_.up_to(2 * kLease);
      stage_.note("outage", "{} until {} ms", machine_.name(), cut_off_until_.count());
    }
    if (stage_.uptime() < cut_off_until_ || is_faulty()) throw Error{kStoreUnavailable, "the store is down"};
    if (is_faulty()) lose_answer("call lost");
  }

  void depart() {
    if (stage_.chance(30)) machine_.sleep(stage_.up_to(kStoreLatency));
    machine_.survive();
    if (is_faulty()) lose_answer("answer lost");
  }

  template <class Result>
  Result answer(Result result) {
    depart();
    return result;
  }

  [[noreturn]] void lose_answer(std::string_view how) {
    stage_.note(how, "{}", machine_.name());
    throw Error{kStoreUnavailable, "the store did not answer", {.in_doubt = true}};
  }

  std::vector<WriteResult> apply(std::span<const Write> writes) {
    std::vector<WriteResult> results;
    for (const Write& write : writes) {
      const std::optional<StoredTree> before = shared_.load(write.tree);
      const bool done = results.emplace_back(shared_.write({&write, 1}).front()) == WriteResult::Done;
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
  World& world_;
  Store& shared_;
  Millis cut_off_until_{};
};

}  // namespace

std::shared_ptr<ledger::Store> faulty_store(Stage& stage, Machine& machine, World& world,
                                            ledger::Store& shared) {
  return std::make_shared<FaultyStore>(stage, machine, world, shared);
}

}  // namespace ebb::simulation
