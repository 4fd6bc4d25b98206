// Keeps a workflow's steps under one manifest, and revives and runs them under another.
#include "modules/durable-local/deploys/kept_steps.hpp"

#include <fstream>

#include <gmock/gmock.h>

#include "io/fiber.hpp"
#include "kernel/host.hpp"
#include "kernel/instance.hpp"
#include "kernel/live_scope.hpp"
#include "tests/kernel/probe.hpp"
#include "value/encoding.hpp"

namespace ebb::testing {
namespace {

using modules::durable_local::keep_steps;
using modules::durable_local::KeptSteps;
using modules::durable_local::RevivedSteps;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kDurableImports =
    "  Local: ebb:durable-local\n  Files: ebb:durable-journal-file\n";

class Kept : public Probe {
 protected:
  Kept() {
    options.start = false;
    options.environment["EBB_LEDGER"] = folder / "ledger.db";
    for (const char* name : {"send", "sendAgain"}) {
      scripts[name].invoke = [this](ResourceContext& ctx, const Value& inputs) {
        note(ctx.name() + " " + to_json(inputs));
        return inputs;
      };
    }
  }

  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((folder / path).parent_path());
    std::ofstream{folder / path, std::ios::binary} << text;
  }

  /// `head` goes on from inside `imports`.
  std::string application(const std::string& head, const std::string& documents) const {
    return std::string{kDurableImports} + head +
           resource("Files.Journal", "journal", "directory: " + (folder / "runs").string()) + documents;
  }
  static std::string workflow(const std::string& steps) {
    return resource("Local.Workflow", "flow", "journal: !ref journal\nsteps:\n" + steps);
  }
  /// A workflow that has nothing in common with the old one.
  static std::string new_workflow() { return workflow("- { name: other, value: 0 }"); }
  /// With one step, `it`.
  static std::string calling(const std::string& target) {
    return workflow("- { name: it, invoke: " + target + " }");
  }

  void with_workflow(const std::string& manifest, const std::function<void(ResourceContext&)>& body) {
    run(manifest, [&](Application& app) { body(find_workflow(app)); });
  }

  KeptSteps keep(const std::string& manifest) {
    KeptSteps kept;
    with_workflow(manifest, [&](ResourceContext& flow) { kept = keep_steps(flow); });
    kept.data = decode_value(encode_value(kept.data));
    return kept;
  }

  static Value run_steps(const RevivedSteps& revived) {
    return revived.config()["steps"].steps({"inputs", "boundary"})(Value{Map{{"id", 7}}}, Value{Map{}});
  }

  /// What CEL sees as `steps` at their end.
  Value finish(const KeptSteps& kept, const std::string& manifest) {
    Value steps;
    with_workflow(manifest, [&](ResourceContext& flow) { steps = run_steps(RevivedSteps{flow, kept.data}); });
    return steps;
  }
  std::string result_of(const KeptSteps& kept, const std::string& manifest) {
    return to_json(finish(kept, manifest)["it"]["result"]);
  }

  std::string refusal(const Value& data, const std::string& manifest) {
    std::string reason = "none";
    with_workflow(manifest, [&](ResourceContext& flow) {
      try {
        const RevivedSteps revived{flow, data};
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), "ERR_DURABLE_STEPS_UNAVAILABLE");
        reason = error.message();
      }
    });
    return reason;
  }

  std::function<ResourceContext&(Application&)> find_workflow = [](Application& app) -> ResourceContext& {
    return kernel::Instance::of(app.resource("flow"));
  };
};

std::string sequence_giving(const std::string& value) {
  return "steps: [{ name: a, value: " + value + " }]\noutputs: { is: !cel steps.a.result }";
}

TEST_F(Kept, RunsItsOwnStepsWithTodaysResourcesAndVariables) {
  const auto head = [](const std::string& region) {
    return "variables: { region: { env: REGION, type: string, default: " + region + " } }\n" +
           "secrets: { key: { env: KEY, type: string, default: key-of-" + region + " } }\n";
  };
  const auto answer = [](const std::string& text) {
    return resource("Run.Value", "answer", "value: " + text);
  };
  const KeptSteps kept =
      keep(application(head("north"), answer("former") + resource("Run.Sequence", "inner", R"(
steps: [{ name: ask, invoke: !ref answer }]
outputs: { all: "${{ steps.ask.result }} ${{ variables.region }} ${{ secrets.key }}" })") +
                                          calling("!ref inner")));
  EXPECT_THAT(to_json(kept.data), Not(HasSubstr("north")));
  EXPECT_THAT(to_json(kept.data), Not(HasSubstr("former")));
  EXPECT_EQ(result_of(kept, application(head("south"),
                                        answer("current") +
                                            resource("Run.Sequence", "inner", sequence_giving("new")) +
                                            new_workflow())),
            R"({"all":"current south key-of-south"})");
}

TEST_F(Kept, OpensTheFirstFormat) {
  const Value stored = parse_json(R"({"format": 1,
    "modules": [{"name": "Case", "imports": {"Local": "ebb:durable-local", "Run": "ebb:run"},
      "resources": [{"kind": "Run.Sequence", "metadata": {"name": "inner"}, "steps": [
        {"name": "a", "invoke": {"!ref": "send"}, "inputs": {"!!x": {"!text": ["n", "inputs.n", ""]}}}]}],
      "named": [{"name": "send", "kind": "Probe.Part", "written": "Probe.Part"}]}],
    "subject": {"kind": "Local.Workflow", "metadata": {"name": "flow"}, "steps": [
      {"name": "it", "invoke": {"!ref": "inner"}, "inputs": {"n": {"!cel": "inputs.id"}}}]}})");
  const std::string send = resource("Probe.Part", "send");
  const KeptSteps kept = keep(application(
      "", send +
              resource("Run.Sequence", "inner",
                       R"(steps: [{ name: a, invoke: !ref send, inputs: { "!x": "n${{ inputs.n }}" } }])") +
              workflow("- { name: it, invoke: !ref inner, inputs: { n: !cel inputs.id } }")));
  EXPECT_EQ(to_json(kept.data), to_json(stored));
  finish({"", stored}, application("", send + new_workflow()));
  EXPECT_THAT(journal, ElementsAre(R"(send {"!x":"n7"})"));
}

TEST_F(Kept, HasAnIdThatOnlyItsStepsChange) {
  const std::string one = resource("Run.Sequence", "one", sequence_giving("1"));
  const std::string two = resource("Run.Sequence", "two", sequence_giving("2"));
  const std::string flow = workflow(
      "- { name: a, invoke: !ref one, inputs: { n: !cel inputs.id } }\n- { name: b, invoke: !ref two }");
  const std::string id = keep(application("", one + two + flow)).id;

  write("parts/more.yaml", two + resource("Run.Value", "unrelated", "value: 1"));
  const std::string retyped =
      resource("Local.Workflow", "flow",
               "# a comment\r\nonConflict: reject\r\njournal: !ref journal\r\nsteps:\r\n"
               "  - name: 'a'\r\n    invoke: !ref Self.one\r\n    inputs:\r\n"
               "      n: \"${{  inputs.id }}\"\r\n  - {name: b, invoke: !ref two}\r");
  EXPECT_EQ(keep(application("  Timer: ebb:timer\ninclude: [parts/more.yaml]\n", retyped + one)).id, id);
  EXPECT_NE(keep(application("", one + resource("Run.Sequence", "two", sequence_giving("3")) + flow)).id, id);
}

TEST_F(Kept, HoldsTagsAndEmbeddedFiles) {
  write("note.txt", "${{ not.evaluated }}\n");
  write("blob.bin", std::string{"\xff\0", 2});
  const std::string head = "  Sql: ebb:sql\n  SQLite: ebb:sqlite\n";
  const std::string db = resource("SQLite.Connection", "db", "file: ':memory:'");
  const KeptSteps kept = keep(application(head, db + workflow(R"(
- { name: text, value: !include-text note.txt }
- { name: bytes, value: !include-bytes blob.bin }
- { name: literal, value: !literal "${{ a }}" }
- name: query
  invoke: { kind: Sql.Query, connection: !ref db }
  inputs: { sql: !sql "SELECT ${{ inputs.id }} + 1 AS n" })")));
  std::filesystem::remove(folder / "note.txt");
  std::filesystem::remove(folder / "blob.bin");
  const Value steps = finish(kept, application(head, db + new_workflow()));
  EXPECT_EQ(steps["text"]["result"], "${{ not.evaluated }}\n");
  EXPECT_EQ(steps["bytes"]["result"], Value::bytes({"\xff\0", 2}));
  EXPECT_EQ(steps["literal"]["result"], "${{ a }}");
  EXPECT_EQ(to_json(steps["query"]["result"]["rows"]), R"([{"n":8}])");
}

TEST_F(Kept, KeepsWrappersWithModulesThatAreNoLongerImported) {
  const std::string head = "  Memory: ebb:kv-store-memory\n";
  const std::string store = resource("Memory.Store", "store");
  const KeptSteps kept = keep(application(
      head + "  Lease: ebb:lease\n", store + resource("Lease.Critical", "guard", R"(
store: !ref store
ttl: 1m
invoke: !ref inner)") + resource("Run.Sequence", "inner", sequence_giving("old")) +
                                         workflow("- { name: it, invoke: !ref guard, inputs: { key: k } }")));
  EXPECT_THAT(result_of(kept, application(head, store + new_workflow())), HasSubstr(R"({"is":"old"})"));
}

TEST_F(Kept, OpensZonesThatTodaysResourcesFind) {
  const std::string shared = resource("Probe.Db", "db") + resource("Probe.Statement", "write", "tx: !ref tx");
  const auto transaction = [](const std::string& body) {
    return resource("Probe.Tx", "tx", "db: !ref db\nbody: { kind: Run.Sequence, steps: [" + body + "] }");
  };
  const KeptSteps kept =
      keep(application("", shared + transaction("{ name: a, invoke: !ref write }") + calling("!ref tx")));
  EXPECT_THAT(to_json(kept.data["modules"].as_list()[0]["named"]), HasSubstr("write"));
  EXPECT_THAT(
      result_of(kept, application("", shared + transaction("{ name: a, value: 1 }") + new_workflow())),
      HasSubstr(R"({"provider":"tx"})"));
}

TEST_F(Kept, KeepsScopesAndTypes) {
  const KeptSteps kept = keep(application("", resource("Probe.Part", "send") + R"(---
kind: Telo.JsonSchema
metadata: { name: Size }
schema: { type: integer }
---
kind: Telo.JsonSchema
metadata: { name: Base }
schema: { type: object, properties: { size: { $ref: "telo://Self/Size", default: 3 } } }
---
kind: Telo.JsonSchema
metadata: { name: Order }
extends: Base
schema: { type: object }
---
kind: Run.Sequence
metadata: { name: inner }
inputType: Order
with:
  - { kind: Run.Sequence, metadata: { name: local }, steps: [{ name: a, invoke: !ref send, inputs: { n: !cel inputs.n } }] }
steps: [{ name: a, invoke: !ref local, inputs: { n: !cel inputs.size } }]
)" + calling("!ref inner")));
  finish(kept, application("", resource("Probe.Part", "send") + new_workflow()));
  EXPECT_THAT(journal, ElementsAre(R"(send {"n":3})"));
  EXPECT_EQ(refusal(kept.data, application("", new_workflow())),
            "its steps call Probe.Part 'send', which the manifest no longer has");
}

TEST_F(Kept, TellsApartTheImportsOfOneLibrary) {
  const auto write_library = [this](const std::string& age) {
    write("lib/telo.yaml", R"(kind: Telo.Library
metadata: { name: Lib }
imports: { Run: ebb:run }
variables: { side: { type: string } }
exports: { resources: [body] }
)" + resource("Run.Value", "side", "value: !cel variables.side") +
                               resource("Run.Sequence", "body",
                                        "steps: [{ name: a, invoke: !ref side }]\n"
                                        "outputs: { is: '" +
                                            age + " ${{ steps.a.result }} ${{ variables.side }}' }"));
  };
  write("outer/telo.yaml", R"(kind: Telo.Library
metadata: { name: Outer }
imports: { Inner: { source: ../lib, variables: { side: deep } } }
exports: { resources: [Inner.body] }
)");
  const auto head = [](const std::string& left) {
    return "  Left: { source: ./lib, variables: { side: " + left + " } }\n  Outer: ./outer\n";
  };
  write_library("old");
  const KeptSteps kept = keep(application(head("left"), workflow(R"(
- { name: left, invoke: !ref Left.body }
- { name: deep, invoke: !ref Outer.body }
- { name: read, value: !cel resources.Left.variables.side })")));
  write_library("new");
  const Value steps = finish(kept, application(head("port"), new_workflow()));
  EXPECT_EQ(steps["left"]["result"]["is"], "old port port");
  EXPECT_EQ(steps["deep"]["result"]["is"], "old deep deep");
  EXPECT_EQ(steps["read"]["result"], "port");
  EXPECT_THAT(refusal(kept.data, application("  Outer: ./outer\n", new_workflow())),
              HasSubstr("no longer has"));
}

TEST_F(Kept, KeepsTemplatesAndBases) {
  write("lib/telo.yaml", R"(kind: Telo.Library
metadata: { name: Lib }
imports: { Run: ebb:run }
---
kind: Telo.Definition
metadata: { name: Twice }
capability: Telo.Invocable
schema: { type: object, properties: { work: { x-telo-ref: { kind: Telo.Executable, use: call } }, tag: { type: string } } }
resources:
  - kind: Run.Sequence
    metadata: { name: "${{ self.name }}-body" }
    steps:
      - { name: a, invoke: !cel self.work }
      - { name: b, value: !cel self.tag }
invoke: { kind: Run.Sequence, name: "${{ self.name }}-body" }
)");
  const KeptSteps kept =
      keep(application("  Lib: ./lib\n", resource("Probe.Part", "send") + R"(---
kind: Telo.Definition
metadata: { name: Sender }
extends: Run.Sequence
schema: { type: object, properties: { to: { type: string } } }
base:
  steps: [{ name: a, invoke: !ref send, inputs: { to: !cel self.to } }]
)" + resource("Self.Sender", "sender", "to: ada") +
                                             resource("Lib.Twice", "twice", "work: !ref sender\ntag: first") +
                                             calling("!ref twice")));
  const Value steps = finish(kept, application("", resource("Probe.Part", "send") + new_workflow()));
  EXPECT_EQ(steps["it"]["result"]["b"]["result"], "first");
  EXPECT_THAT(journal, ElementsAre(R"(send {"to":"ada"})"));
  EXPECT_EQ(refusal(kept.data, application("", new_workflow())),
            "its steps call Probe.Part 'send', which the manifest no longer has");
}

TEST_F(Kept, FindsTheStepsOfAWorkflowInItsBase) {
  const auto manifest = [this](const std::string& age) {
    return application("", R"(---
kind: Telo.Definition
metadata: { name: Flow }
extends: Local.Workflow
schema: { type: object, properties: { work: { x-telo-ref: { kind: Telo.Executable, use: call } }, id: { type: string } } }
base: { journal: !ref journal, runId: !cel self.id, steps: [{ name: it, invoke: !cel self.work }] }
)" + resource("Self.Flow", "flow", "id: unrelated\nwork: !ref inner") +
                               resource("Run.Sequence", "inner", sequence_giving(age)));
  };
  const KeptSteps kept = keep(manifest("old"));
  EXPECT_THAT(to_json(kept.data), Not(HasSubstr("unrelated")));
  EXPECT_EQ(result_of(kept, manifest("new")), R"({"is":"old"})");
}

TEST_F(Kept, FindsTheStepsOfAWorkflowInATemplate) {
  find_workflow = [](Application& app) -> ResourceContext& {
    return *kernel::Instance::of(app.resource("owner")).owned_scopes().front()->find("flow");
  };
  const auto manifest = [this](const std::string& age) {
    return application("", R"(---
kind: Telo.Definition
metadata: { name: Owner }
capability: Telo.Invocable
schema: { type: object, properties: { work: { x-telo-ref: { kind: Telo.Executable, use: call } }, age: { type: string } } }
resources:
  - { kind: Run.Value, metadata: { name: age }, value: !cel self.age }
  - kind: Local.Workflow
    metadata: { name: flow }
    journal: !ref journal
    steps: [{ name: it, invoke: !cel self.work }, { name: sibling, invoke: !ref age }]
invoke: flow
)" + resource("Self.Owner", "owner", "work: !ref inner\nage: " + age) +
                               resource("Run.Sequence", "inner", sequence_giving(age)));
  };
  const Value steps = finish(keep(manifest("old")), manifest("new"));
  EXPECT_EQ(steps["it"]["result"]["is"], "old");
  EXPECT_EQ(steps["sibling"]["result"], "new");
}

TEST_F(Kept, FindsTheStepsOfAWorkflowInAScope) {
  KeptSteps kept;
  Value steps;
  scripts["visit"].invoke = [&](ResourceContext& ctx, const Value&) {
    ResourceContext& flow = kernel::Instance::of(ctx.config()["peer"].ref());
    if (kept.id.empty()) kept = keep_steps(flow);
    steps = run_steps(RevivedSteps{flow, kept.data});
    return Value{};
  };
  for (const std::string_view age : {"old", "new"}) {
    const std::string sequence = fmt::format(R"(
steps: [{{ name: a, invoke: !ref visit }}]
with:
  - {{ kind: Probe.Part, metadata: {{ name: visit }}, peer: !ref flow }}
  - {{ kind: Run.Value, metadata: {{ name: age }}, value: {0} }}
  - kind: Local.Workflow
    metadata: {{ name: flow }}
    journal: !ref journal
    steps: [{{ name: named, invoke: !ref age }}, {{ name: own, value: {0} }}])",
                                             age);
    run(application("", resource("Run.Sequence", "main", sequence)),
        [](Application& app) { app.resource("main").invoke({}); });
  }
  EXPECT_EQ(steps["named"]["result"], "new");
  EXPECT_EQ(steps["own"]["result"], "old");
}

TEST_F(Kept, CallsTodaysWorkflowEvenIfItIsItsOwn) {
  const KeptSteps kept = keep(application("", calling("!ref flow")));
  with_workflow(application("", new_workflow()), [&](ResourceContext& flow) {
    const RevivedSteps revived{flow, kept.data};
    EXPECT_EQ(&kernel::Instance::of(revived.config()["steps"].items()[0]["invoke"].ref()), &flow);
    EXPECT_EQ(revived.declaration().name, "flow");
    EXPECT_EQ(revived.declaration().config->at("steps/0/invoke")->reference.target->kind->canonical_name,
              "DurableLocal.Workflow");
  });
}

TEST_F(Kept, SaysWhatIsMissing) {
  const std::string head = "variables: { region: { env: REGION, type: string, default: north } }\n";
  const std::string send = resource("Probe.Part", "send");
  const std::string db = resource("Probe.Db", "db");
  const KeptSteps kept = keep(application(head, send + db + workflow(R"(
- { name: a, invoke: !ref send, inputs: { region: !cel variables.region, db: !cel resources.db } })")));
  EXPECT_EQ(refusal(kept.data, application(head, send + db + new_workflow())), "none");
  EXPECT_EQ(refusal(kept.data, application("", send + db + new_workflow())),
            "its steps read variables.region of Case, which the manifest no longer has");
  EXPECT_EQ(refusal(kept.data, application(head, send + new_workflow())),
            "its steps read resources.db of Case, which the manifest no longer has");
  EXPECT_EQ(
      refusal(kept.data, application(head, resource("Run.Value", "send", "value: 1") + db + new_workflow())),
      "its steps call Probe.Part 'send', which is now of the kind Run.Value");
  EXPECT_THAT(refusal(Map{{"format", 2}}, application("", new_workflow())), HasSubstr("format 2"));
  EXPECT_THAT(refusal(Map{{"format", 1}}, application("", new_workflow())), HasSubstr("cannot be read"));
}

TEST_F(Kept, SaysWhereOldStepsFail) {
  const KeptSteps kept =
      keep(application("", workflow("- { name: divide, value: !cel 1 / (inputs.id - 7) }")));
  EXPECT_THAT([&] { finish(kept, application("", new_workflow())); },
              ::testing::Throws<Error>(
                  ::testing::Property(&Error::message, HasSubstr("kept steps, flow.steps.divide.value"))));
}

TEST_F(Kept, SharesAnInlineConnectionOrMakesItsOwn) {
  scripts["flow_steps_it_invoke_needs"].init = allocating("db");
  scripts["flow_steps_bad_invoke"].create = [this](ResourceContext&) {
    if (!options.trace) return;
    throw Error{"BROKEN", "it is broken"};
  };
  const std::string step = "- { name: it, invoke: { kind: Probe.Part, needs: { kind: Probe.Db } } }";
  const KeptSteps kept = keep(application("", workflow(step)));
  const KeptSteps broken =
      keep(application("", workflow(step + "\n- { name: bad, invoke: { kind: Probe.Part } }")));

  journal.clear();
  finish(kept, application("", workflow(step)));
  EXPECT_THAT(journal, ElementsAre("+db", "-db"));

  journal.clear();
  options.trace = true;
  with_workflow(application("", new_workflow()), [&](ResourceContext& flow) {
    run_steps(RevivedSteps{flow, kept.data});
    EXPECT_THAT(journal, ElementsAre("+db", "-db"));
    EXPECT_THROW((RevivedSteps{flow, broken.data}), Error);
    EXPECT_THAT(journal, ElementsAre("+db", "-db", "+db", "-db"));
  });
}

class KeptActions : public Kept {
 protected:
  std::string with_effects(const std::string& documents, const std::string& head = "") const {
    return application("  Effect: ebb:effect\n" + head, documents);
  }
  static std::string action(const std::string& target, const std::string& more = "") {
    return "execute: { invoke: !ref " + target + " }, recover: { unneeded: a test }" + more;
  }
  static std::string named_action(const std::string& name, const std::string& fields) {
    return "---\n{ kind: Effect.Action, metadata: { name: " + name + " }, " + fields + " }\n";
  }

  const std::string send = resource("Probe.Part", "send");
  const std::string send_again = resource("Probe.Part", "sendAgain");
};

TEST_F(KeptActions, AreFoundByIdAndVersionUnderTheirOldNames) {
  const KeptSteps kept =
      keep(with_effects(send + named_action("charge", action("send")) + calling("!ref charge")));
  EXPECT_THAT(to_json(kept.data), Not(HasSubstr("send")));
  const std::string second = send + named_action("charge", action("send", ", version: 2")) + new_workflow();
  EXPECT_EQ(refusal(kept.data, with_effects(second)), "version 1 of the action Case.charge is gone");

  with_workflow(
      with_effects(second + send_again + named_action("former", action("sendAgain", ", id: Case.charge"))),
      [&](ResourceContext& flow) {
        const RevivedSteps revived{flow, kept.data};
        EXPECT_EQ(revived.config()["steps"].items()[0]["invoke"].ref().name(), "charge");
        EXPECT_FALSE(run_steps(revived)["it"]["receipt"].is_null());
      });
  EXPECT_THAT(journal, ElementsAre("sendAgain {}"));
}

TEST_F(KeptActions, HideAComputedId) {
  const auto manifest = [this](const std::string& shop) {
    return with_effects(
        send + named_action("charge", action("send", ", id: !cel variables.shop")) + calling("!ref charge"),
        "variables: { shop: { env: SHOP, type: string, default: " + shop + " } }\n");
  };
  const KeptSteps kept = keep(manifest("north"));
  EXPECT_THAT(to_json(kept.data), Not(HasSubstr("north")));
  EXPECT_EQ(refusal(kept.data, manifest("north")), "none");
  EXPECT_EQ(refusal(kept.data, manifest("south")),
            "the id and version that the action 'charge' of Case had is gone");
}

TEST_F(KeptActions, ThatAreInlineGiveWayToTodays) {
  const KeptSteps kept =
      keep(with_effects(send + calling("{ kind: Effect.Action, " + action("send", ", id: pay") + " }")));
  finish(kept,
         with_effects(send_again + named_action("pay", action("sendAgain", ", id: pay")) + new_workflow()));
  EXPECT_THAT(journal, ElementsAre("sendAgain {}"));
  EXPECT_EQ(refusal(kept.data, application("", send + new_workflow())),
            "its steps use ebb:effect, which the manifest no longer imports");
}

TEST_F(KeptActions, ThatAreGoneAreMadeAgainAndUndone) {
  const KeptSteps kept = keep(with_effects(send + send_again + resource("Effect.Boundary", "all", R"(
steps:
  - name: pay
    invoke: { kind: Effect.Action, execute: { invoke: !ref send }, recover: { invoke: !ref sendAgain } }
  - { name: fail, throw: { code: NO } })") +
                                           calling("!ref all")));
  with_workflow(with_effects(send + send_again + new_workflow()), [&](ResourceContext& flow) {
    const RevivedSteps one{flow, kept.data};
    const RevivedSteps two{flow, kept.data};
    const Ref boundary = two.config()["steps"].items()[0]["invoke"].ref();
    const Ref pay = kernel::Instance::of(boundary).config()["steps"].items()[0]["invoke"].ref();
    EXPECT_EQ(pay.name(), "all_steps_pay_invoke");
    EXPECT_EQ(kernel::declaration_of(pay).module->name, "Case");
    EXPECT_THROW(run_steps(two), Error);
  });
  EXPECT_THAT(journal, ElementsAre("send {}", "sendAgain {}"));
}

TEST_F(KeptActions, InAScopeDoNotCollideWithTodays) {
  const std::string inner = resource("Run.Sequence", "inner",
                                     "with: [{ kind: Effect.Action, metadata: { name: pay }, " +
                                         action("send") + " }]\n" + "steps: [{ name: a, invoke: !ref pay }]");
  const KeptSteps kept = keep(with_effects(send + inner + calling("!ref inner")));
  run(with_effects(send + inner + new_workflow()), [&](Application& app) {
    const RevivedSteps revived{find_workflow(app), kept.data};
    kernel::Instance::of(app.resource("inner")).with_scope([&](const Config&) { return run_steps(revived); });
  });
  EXPECT_THAT(journal, ElementsAre("send {}"));
}

TEST_F(KeptActions, OfATemplateAreTodays) {
  const auto manifest = [this](const std::string& target, const std::string& flow) {
    return with_effects(send + send_again + R"(---
kind: Telo.Definition
metadata: { name: Pay }
capability: Telo.Invocable
schema: { type: object }
resources:
  - { kind: Effect.Action, metadata: { name: charge }, id: !cel self.name, )" +
                        action(target) + R"( }
  - { kind: Run.Sequence, metadata: { name: body }, steps: [{ name: a, invoke: !ref charge }] }
invoke: body
)" + resource("Self.Pay", "pay") +
                        flow);
  };
  finish(keep(manifest("send", calling("!ref pay"))), manifest("sendAgain", new_workflow()));
  EXPECT_THAT(journal, ElementsAre("sendAgain {}"));
}

TEST_F(Kept, AreRevivedByManyFibersAtOnce) {
  const KeptSteps kept = keep(
      application("", resource("Run.Sequence", "inner", sequence_giving("old")) + calling("!ref inner")));
  options.loops = 2;
  std::atomic<int> finished = 0;
  with_workflow(application("", new_workflow()), [&](ResourceContext& flow) {
    std::vector<io::Task> tasks;
    tasks.reserve(16);
    for (int i = 0; i < 16; ++i)
      tasks.push_back(io::spawn(
          [&] { finished += run_steps(RevivedSteps{flow, kept.data})["it"]["result"]["is"] == "old"; }));
    for (io::Task& task : tasks) task.join();
  });
  EXPECT_EQ(finished, 16);
}

}  // namespace
}  // namespace ebb::testing
