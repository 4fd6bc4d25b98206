#include <fmt/format.h>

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

/// An empty key would put all the callers that lack one on a single recording.
std::string key_of(const ResourceContext& ctx, const Value& inputs) {
  if (!inputs["key"].as_string().empty()) return std::string{inputs["key"].as_string()};
  throw Error{"ERR_INVALID_INPUT", fmt::format("{} '{}': 'key' is empty", ctx.self().kind(), ctx.name())};
}

class JournalSink final : public Controller {
 public:
  explicit JournalSink(ResourceContext& ctx) : recordings_{recordings_of(ctx)} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const stream::Input input{"RecordStream.JournalSink", ctx, inputs};
    const std::size_t count = recordings_.record(key_of(ctx, inputs), input);
    return Map{{"key", inputs["key"]}, {"count", count}};
  }

 private:
  Recordings& recordings_;
};

class JournalSource final : public Controller {
 public:
  explicit JournalSource(ResourceContext& ctx) : recordings_{recordings_of(ctx)} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    return Map{{"output", recordings_.read(key_of(ctx, inputs), inputs["fromId"].as_uint())}};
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
