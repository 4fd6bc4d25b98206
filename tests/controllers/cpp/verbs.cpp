// Each verb of ../acts.py, on the API of include/ebb.
#include <filesystem>
#include <fstream>

#include "actor.hpp"
#include "ebb/stream.hpp"
#include "ebb/work.hpp"

namespace actor {
namespace {

using ebb::InvokeContext;
using ebb::Map;
using ebb::Value;

/// One act, about to be played.
struct Cue {
  const Scene& scene;
  ebb::ResourceContext& ctx;
  const Value& act;
  const Value& value;

  std::string text(std::string_view name) const { return std::string{act[name].as_string()}; }
  ebb::Config field() const { return ctx.config()[text("field")]; }
  ebb::Ref target() const { return field().ref(); }
  std::string signal_file() const { return ctx.resolve_path(text("name")); }
  InvokeContext context() const {
    if (act["on"].is_null()) return InvokeContext::current();
    return text("on") == "root" ? ebb::ResourceContext::root_context() : scene.contexts.at(text("on"));
  }
};

Value describe(const ebb::ResourceHandle& handle) {
  return Map{{"id", handle.id()}, {"ref", Map{{"kind", handle.kind()}, {"name", handle.name()}}}};
}

/// In C++ an entry's identity is its address.
Value describe(const ebb::ZoneEntry* entry) {
  if (!entry) return nullptr;
  Map described{{"id", std::to_string(reinterpret_cast<std::uintptr_t>(entry))},
                {"kind", entry->kind},
                {"provider", describe(entry->provider)}};
  if (entry->key) described.set("key", describe(entry->key));
  return described;
}

Value pick(const Cue& cue) {
  Value member = cue.value;
  for (const Value& key : cue.act["path"].as_list()) member = Value{member[key.as_string()]};
  return member;
}

void note(const Cue& cue) {
  cue.ctx.log().info("note", {{"json", to_json(cue.act["text"].is_null() ? cue.value : cue.act["text"])}});
}

void fail(const Cue& cue) {
  if (cue.act["code"].is_null()) throw std::runtime_error{cue.text("message")};
  throw ebb::Error{cue.text("code"), cue.text("message"), {.data = cue.act["data"]}};
}

Value caught(const Cue& cue) {
  try {
    return cue.scene.play(cue.act["script"], cue.value);
  } catch (const ebb::Error& error) {
    return Map{{"code", error.code()}, {"message", error.message()}, {"data", error.data()}};
  }
}

Value ensure(const Cue& cue) {
  return cue.scene.play_then([&] { return cue.scene.play(cue.act["script"], cue.value); }, cue.act["always"]);
}

void wait_for_file(const std::string& path) {
  while (!std::filesystem::exists(path)) ebb::sleep_for(std::chrono::milliseconds{5});
}

void unless(const Cue& cue) {
  if (!std::filesystem::exists(cue.signal_file())) cue.scene.play(cue.act["script"], cue.value);
}

void write_log(const Cue& cue) {
  using enum ebb::LogLevel;
  const std::map<std::string, ebb::LogLevel> levels{
      {"trace", Trace}, {"debug", Debug}, {"info", Info}, {"warn", Warn}, {"error", Error}};
  cue.ctx.log().log(levels.at(cue.text("level")), cue.text("message"), cue.value.as_map());
}

Value call_until(const Cue& cue) {
  const ebb::CancellationSource source;
  cue.ctx.run_detached([source, path = cue.signal_file()] {
    wait_for_file(path);
    source.cancel();
  });
  return cue.target().invoke(cue.value, ebb::ResourceContext::root_context(source.token()));
}

Value perform(const Cue& cue) {
  auto [result, dispose] = cue.scene.chain(cue.act["chain"]).perform();
  cue.scene.memory.disposals.put(cue.text("name"), dispose);
  return result;
}

void detach(const Cue& cue) {
  cue.ctx.run_detached(
      [scene = cue.scene, script = cue.act["script"], value = cue.value] { scene.play(script, value); });
}

Value zone(const Cue& cue) {
  return cue.ctx.with_zone(cue.text("field"), [&](const InvokeContext& context, const ebb::ZoneEntry& entry) {
    Scene inside = cue.scene;
    inside.contexts["zone"] = context;
    return inside.play(cue.act["script"], describe(&entry));
  });
}

Value zones_for(const Cue& cue) {
  const InvokeContext context = cue.context();
  ebb::List entries;
  for (const auto* entry : ebb::ResourceContext::zones_for(cue.target(), context))
    entries.push_back(describe(entry));
  return entries;
}

Value zone_attributes(const Cue& cue) {
  const InvokeContext context = cue.context();
  ebb::List zones;
  for (const auto& [entry, attributes] : ebb::ResourceContext::zone_attributes(context)) {
    zones.push_back(Map{{"entry", describe(entry)}, {"attributes", attributes}});
  }
  return zones;
}

const ebb::ZoneEntry* own_zone(const Cue& cue) {
  return InvokeContext::current().zones_for(cue.ctx.self()).at(0);
}

/// Plays `always` when it goes, which is when the stream ends or is closed.
class Source {
 public:
  explicit Source(const Cue& cue) : scene_{cue.scene}, act_{cue.act} {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() { scene_.play(act_["always"]); }

  std::optional<Value> next() {
    const ebb::List& items = act_["items"].as_list();
    if (made_ == items.size()) return std::nullopt;
    return scene_.play(act_["each"], items[made_++]);
  }

 private:
  Scene scene_;
  Value act_;
  std::size_t made_ = 0;
};

Value produce(const Cue& cue) {
  return Map{
      {"output", ebb::make_stream([source = std::make_shared<Source>(cue)] { return source->next(); })}};
}

void consume(const Cue& cue) {
  auto* stream = cue.value["input"].object_if<ebb::Stream>();
  for (int count = 0; cue.act["limit"] != count; ++count) {
    const std::optional<Value> item = stream->next();
    if (!item) return;
    cue.scene.play(cue.act["each"], *item);
  }
  stream->close();
}

const std::map<std::string_view, Value (*)(const Cue&)> kVerbsThatGive{
    {"give", [](const Cue& cue) { return cue.act["value"]; }},
    {"pick", pick},
    {"caught", caught},
    {"ensure", ensure},
    {"config", [](const Cue& cue) { return cue.field().value(); }},
    {"evaluate", [](const Cue& cue) { return cue.field().formula({"inputs"})(cue.value); }},
    {"runSteps", [](const Cue& cue) { return cue.field().steps({"inputs"})(cue.value); }},
    {"self", [](const Cue& cue) { return describe(cue.ctx.self()); }},
    {"handle", [](const Cue& cue) { return describe(cue.target().handle()); }},
    {"call", [](const Cue& cue) { return cue.target().invoke(cue.value, cue.context()); }},
    {"callUntil", call_until},
    {"provided", [](const Cue& cue) { return cue.target().provide(); }},
    {"snapshot", [](const Cue& cue) { return cue.target().snapshot(); }},
    {"perform", perform},
    {"zone", zone},
    {"require",
     [](const Cue& cue) { return describe(&cue.ctx.require_zone(cue.text("field"), cue.context())); }},
    {"find", [](const Cue& cue) { return describe(cue.ctx.find_zone(cue.text("field"), cue.context())); }},
    {"zonesFor", zones_for},
    {"zoneAttributes", zone_attributes},
    {"recall", [](const Cue& cue) { return cue.scene.memory.sessions.get(own_zone(cue)).value(); }},
    {"insideChange", [](const Cue&) { return Value{InvokeContext::current().inside_change()}; }},
    {"produce", produce}};

const std::map<std::string_view, void (*)(const Cue&)> kOtherVerbs{
    {"note", note},
    {"fail", fail},
    {"signal", [](const Cue& cue) { std::ofstream{cue.signal_file()}.close(); }},
    {"waitFor", [](const Cue& cue) { wait_for_file(cue.signal_file()); }},
    {"unless", unless},
    {"pause",
     [](const Cue& cue) {
       const ebb::ContextScope uncancellable{InvokeContext::root()};
       ebb::sleep_for(std::chrono::milliseconds{cue.act["milliseconds"].as_int()});
     }},
    {"log", write_log},
    {"emit", [](const Cue& cue) { cue.ctx.emit(cue.text("event"), cue.value); }},
    {"setStatus", [](const Cue& cue) { cue.ctx.set_status(cue.value); }},
    {"start", [](const Cue& cue) { cue.target().run(); }},
    {"describe", [](const Cue& cue) { const ebb::Chain dropped = cue.scene.chain(cue.act["chain"]); }},
    {"hold",
     [](const Cue& cue) { cue.scene.memory.disposals.put(cue.text("name"), cue.ctx.acquire_hold()); }},
    {"dispose", [](const Cue& cue) { cue.scene.memory.disposals.get(cue.text("name")).value()(); }},
    {"detach", detach},
    {"remember", [](const Cue& cue) { cue.scene.memory.sessions.put(own_zone(cue), cue.value); }},
    {"markApplied", [](const Cue&) { InvokeContext::current().mark_applied(); }},
    {"consume", consume}};

}  // namespace

Value play_act(const Scene& scene, const Value& act, const Value& value) {
  const Cue cue{scene, scene.ctx, act, value};
  const std::string_view verb = act["verb"].as_string();
  if (const auto giver = kVerbsThatGive.find(verb); giver != kVerbsThatGive.end()) return giver->second(cue);
  kOtherVerbs.at(verb)(cue);
  return value;
}

}  // namespace actor
