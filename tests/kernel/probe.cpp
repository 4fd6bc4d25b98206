#include "tests/kernel/probe.hpp"

#include <fstream>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "io/sync.hpp"
#include "value/random.hpp"

namespace ebb::testing {
namespace {

using Note = std::function<void(const std::string&)>;

class Scripted : public Controller {
 public:
  Scripted(ResourceContext& ctx, Script script) : script_{std::move(script)} {
    if (script_.create) script_.create(ctx);
  }
  Chain init(ResourceContext& ctx) override { return script_.init ? script_.init(ctx) : Chain{}; }
  Chain run(ResourceContext& ctx) override { return script_.run ? script_.run(ctx) : Chain{}; }
  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    return script_.invoke ? script_.invoke(ctx, inputs) : Value{};
  }
  int teardown_priority() const override { return script_.teardown_priority; }

 private:
  Script script_;
};

/// The inputs for a callee. `path` lists the resources that the call has passed.
Value onward(const ResourceContext& ctx, const Value& inputs) {
  const auto& path = inputs["path"];
  return Map{{"path", path.is_null() ? ctx.name() : std::string{path.as_string()} + " -> " + ctx.name()}};
}

Value fan_out(ResourceContext& ctx, const Value& inputs) {
  for (const auto& callee : ctx.config()["calls"].items()) callee.ref().invoke(onward(ctx, inputs));
  return {};
}

Value detach_and_wait(ResourceContext& ctx, const Value& inputs) {
  io::Event finished;
  ctx.run_detached([&] {
    EXPECT_NO_THROW(ctx.config()["body"].ref().invoke(onward(ctx, inputs)));
    finished.set();
  });
  finished.wait();
  return {};
}

Value transact(ResourceContext& ctx, const Value& inputs) {
  const auto call = [&](std::string_view slot) {
    return ctx.config()[slot] ? ctx.config()[slot].ref().invoke(onward(ctx, inputs)) : Value{};
  };
  const auto result = ctx.with_zone("body", [&](const InvokeContext& inside, const ZoneEntry& entry) {
    EXPECT_EQ(inside.innermost_zone(), &entry);
    EXPECT_EQ(InvokeContext::current().innermost_zone(), &entry);
    return call("body");
  });
  call("after");
  return result;
}

Value run_flow(ResourceContext& ctx, const Value& inputs) {
  const auto steps = ctx.config()["steps"].steps({"inputs"});
  return ctx.with_zone("steps", [&](const auto&, const auto&) { return steps(onward(ctx, inputs)); });
}

/// Returns `{provider}`, or notes the path and returns the error.
Value require_zone_at(std::string_view field, const Note& note, ResourceContext& ctx, const Value& inputs) {
  if (!field.empty() && !ctx.config()[field]) return {};
  try {
    const ZoneEntry& entry = ctx.require_zone(field);
    EXPECT_EQ(ctx.find_zone(field), &entry);
    return Map{{"provider", entry.provider.name()}};
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), "ERR_ZONE_REQUIRED") << error.message();
    EXPECT_EQ(ctx.find_zone(field), nullptr);
    note(std::string{onward(ctx, inputs)["path"].as_string()});
    return error.to_value();
  }
}

}  // namespace

std::string probe_library() {
  const std::initializer_list<std::pair<const char*, const char*>> files = {
#include "probe_library.inc"
  };
  return files.begin()->second;
}

std::string free_port() {
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(probe, reinterpret_cast<sockaddr*>(&address), size), 0);
  EXPECT_EQ(getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size), 0);
  close(probe);
  return std::to_string(ntohs(address.sin_port));
}

Probe::Probe() : folder{std::filesystem::temp_directory_path() / ("ebb-kernel-" + uuid_v4())} {
  std::filesystem::create_directory(folder);
  options.stop = stop.token();
  options.loops = 1;
  options.errors = [this](std::string_view line) { log.push_back(parse_json(line)); };
}

Probe::~Probe() { std::filesystem::remove_all(folder); }

std::string Probe::write_application(const std::string& rest) const {
  const auto path = folder / "telo.yaml";
  std::ofstream{path} << "kind: Telo.Application\nmetadata: { name: Case, version: 1.0.0 }\n"
                      << "imports:\n  Probe: ebb:probe\n  Run: ebb:run\n"
                      << rest;
  return path;
}

void Probe::run(const std::string& rest, std::function<void(Application&)> on_ready) {
  Runtime runtime;
  Registry& registry = runtime.registry();
  registry.add_library("probe", library);
  registry.add_controller("scripted", [this](ResourceContext& ctx) {
    return std::make_unique<Scripted>(ctx, scripts[ctx.name()]);
  });
  const Note noting = [this](const std::string& line) { note(line); };
  const std::map<std::string, Script> fixed{
      {"fan", {.invoke = fan_out}},
      {"detach", {.invoke = detach_and_wait}},
      {"tx", {.invoke = transact}},
      {"flow", {.invoke = run_flow}},
      {"statement", {.invoke = std::bind_front(require_zone_at, "tx", noting)}},
      {"append", {.invoke = std::bind_front(require_zone_at, "", noting)}}};
  for (const auto& entry : fixed) {
    registry.add_controller(
        entry.first, [&](ResourceContext& ctx) { return std::make_unique<Scripted>(ctx, entry.second); });
  }
  options.on_ready = std::move(on_ready);
  runtime.run(write_application(rest), options);
}

std::string Probe::resource(const std::string& kind, const std::string& name, const std::string& fields) {
  return "---\nkind: " + kind + "\nmetadata: { name: " + name + " }\n" + fields + "\n";
}

void Probe::note(const std::string& line) {
  const std::lock_guard lock{mutex_};
  journal.push_back(line);
}

std::function<Done<>()> Probe::allocate(const std::string& name) {
  return [this, name] {
    note("+" + name);
    return Done{[this, name] { note("-" + name); }};
  };
}

std::function<Done<>()> Probe::allocate_for_good(const std::string& name) {
  return [this, name] {
    return Done{[name, undo = allocate(name)().inverse] {
      undo();
      throw Error{"STUCK", name + " is stuck"};
    }};
  };
}

std::function<Chain(ResourceContext&)> Probe::allocating(const std::string& name) {
  return [this, name](ResourceContext& ctx) -> Chain { return ctx.effect(name, allocate(name)); };
}

}  // namespace ebb::testing
