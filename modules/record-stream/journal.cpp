#include "modules/record-stream/controllers.hpp"
#include "modules/record-stream/recordings.hpp"

namespace ebb::modules::record_stream {
namespace {

class Journal final : public Controller {
 public:
  Recordings& recordings() const { return *recordings_; }

 private:
  std::shared_ptr<Recordings> recordings_ = std::make_shared<Recordings>();
};

Recordings& recordings_of(const ResourceContext& ctx) {
  return ctx.config()["journal"].ref().as<Journal>().recordings();
}

class JournalSink final : public Controller {
 public:
  explicit JournalSink(ResourceContext& ctx) : recordings_{recordings_of(ctx)} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const stream::Input input{"RecordStream.JournalSink", ctx, inputs};
    // Readers see even a recording that fails.
    InvokeContext::current().mark_applied();
    const std::size_t count = recordings_.record(std::string{inputs["key"].as_string()}, input);
    return Map{{"key", inputs["key"]}, {"count", count}};
  }

 private:
  Recordings& recordings_;
};

class JournalSource final : public Controller {
 public:
  explicit JournalSource(ResourceContext& ctx) : recordings_{recordings_of(ctx)} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    const std::string key{inputs["key"].as_string()};
    return Map{{"output", recordings_.read(key, inputs["fromId"].as_uint())}};
  }

 private:
  Recordings& recordings_;
};

}  // namespace

void add_journal(Registry& registry) {
  registry.add_controller<Journal>("record-stream/Journal");
  registry.add_controller<JournalSink>("record-stream/JournalSink");
  registry.add_controller<JournalSource>("record-stream/JournalSource");
}

}  // namespace ebb::modules::record_stream
