#include <gmock/gmock.h>

#include "schema/schema.hpp"
#include "tests/manifest/loading.hpp"

namespace ebb::manifest {
namespace {

TEST(Graph, HoldsALibraryOnceAndRoutesAReExport) {
  const auto loaded = load_application("---\n{kind: Gate.Flow, metadata: {name: a}, body: !ref Gate.shared}");
  const Module& root = *loaded.graph.root;
  EXPECT_EQ(loaded.graph.modules.size(), 4U);
  EXPECT_EQ(root.find_kind("Gate.Flow"), root.find_kind("Lib.Flow"));
  EXPECT_EQ(root.find_kind("Gate.Flow")->canonical_name, "Library.Flow");
  EXPECT_EQ(root.find_kind("Gate.Any"), nullptr);

  const Reference& reference = resource_named(loaded, "a").config->find("body")->reference;
  EXPECT_EQ(reference.target->module, root.find_import("Lib")->target);
  ASSERT_EQ(reference.route.size(), 2U);
  EXPECT_EQ(reference.route[0]->alias, "Gate");
  EXPECT_EQ(reference.route[1]->alias, "Inner");
}

TEST(Graph, MarksWhenEachExpressionIsEvaluated) {
  const auto loaded = load_application(R"(---
kind: Lib.Flow
metadata: {name: a, description: "${{ not parsed"}
port: "${{ 80 + 1 }}"
label: "port ${{ 1 }}${{ 2 }}!"
steps: [{name: s, try: [{name: t, value: !sql "SELECT ${{ 3 }}"}]}]
)");
  const Node& config = *resource_named(loaded, "a").config;
  EXPECT_EQ(config.find("port")->type, Node::Type::Expression);
  EXPECT_EQ(config.find("port")->timing, Timing::Creation);
  EXPECT_EQ(config.find("port")->expressions[0].position.to_string(), "app.yaml:7:12");
  EXPECT_EQ(config.find("label")->timing, Timing::Never);
  EXPECT_THAT(config.find("label")->texts, ::testing::ElementsAre("port ", "", "!"));
  EXPECT_TRUE(config.at("steps/0/try")->field->is_step_list);
  const Node& sql = *config.at("steps/0/try/0/value");
  EXPECT_EQ(sql.type, Node::Type::Sql);
  EXPECT_EQ(sql.timing, Timing::Call);
  EXPECT_EQ(sql.path(), "steps[0].try[0].value");
}

TEST(Graph, FillsDefaultsOutsideSteps) {
  const auto loaded = load_application(R"(---
kind: Lib.Flow
metadata: {name: a}
retry: {attempts: 2}
steps: [{name: s, invoke: !ref Lib.shared, retry: {attempts: 2}}]
)");
  const Node& config = *resource_named(loaded, "a").config;
  EXPECT_EQ(config.find("port")->value, 80);
  EXPECT_TRUE(config.find("port")->is_default);
  EXPECT_EQ(config.find("limits")->value["rows"], 5);
  EXPECT_EQ(config.find("retry")->value["initialDelay"], 250);
  EXPECT_EQ(config.at("steps/0/retry")->value, (Map{{"attempts", 2}}));
}

TEST(Graph, DecidesACaseMapFromTheFieldOrItsDefault) {
  const auto loaded = load_application(R"(---
{kind: Lib.Flow, metadata: {name: a}, body: !ref b}
---
{kind: Lib.Flow, metadata: {name: b}, body: !ref Lib.shared, detach: true}
)");
  EXPECT_EQ(resource_named(loaded, "a").config->find("body")->reference.uses, Uses{.call = true});
  EXPECT_EQ(resource_named(loaded, "b").config->find("body")->reference.uses,
            (Uses{.call = true, .detached = true}));
}

TEST(Graph, AScopeShadowsNamesOnlyInItsRegionsAndOwnsWhatIsInlineThere) {
  const auto loaded = load_application(R"(---
{kind: Lib.Any, metadata: {name: helper}}
---
kind: Lib.Flow
metadata: {name: a}
with: [{kind: Lib.Any, metadata: {name: helper}}]
body: !ref helper
steps:
  - {name: first, invoke: !ref helper, inputs: {id: 1}}
  - {name: second, invoke: {kind: Lib.Any, x: 1}}
)");
  const Resource& owner = resource_named(loaded, "a");
  EXPECT_EQ(owner.config->find("with"), nullptr);
  EXPECT_EQ(owner.config->find("body")->reference.target, &resource_named(loaded, "helper"));
  ASSERT_EQ(owner.inner_scope->resources.size(), 2U);
  const Reference& first = owner.config->at("steps/0/invoke")->reference;
  EXPECT_EQ(first.target, owner.inner_scope->resources[0]);
  EXPECT_EQ(first.inputs, owner.config->at("steps/0/inputs"));

  const Resource& extracted = *owner.inner_scope->resources[1];
  EXPECT_EQ(extracted.name, "a_steps_second_invoke");
  EXPECT_EQ(extracted.holder, &owner);
  EXPECT_EQ(extracted.origin, owner.config->at("steps/1/invoke"));
  EXPECT_EQ(extracted.config->value, (Map{{"x", 1}}));
}

TEST(Graph, ATemplateFindsItsPartsByNamesComputedFromItsOwn) {
  const auto loaded = load_application(R"(---
kind: Telo.Definition
metadata: {name: Wrapper}
capability: Telo.Runnable
resources:
  - {kind: Lib.Flow, metadata: {name: "${{ self.name }}.a"}, body: !cel self.work.next, label: !cel self.x + ''}
  - {kind: Lib.Flow, metadata: {name: b}, body: {kind: Lib.Flow, name: !cel "self.name + '.a'"}}
run: !cel "self.name + '.a'"
)");
  const Kind& kind = *loaded.graph.root->find_kind("Self.Wrapper");
  const Resource* part = kind.body->resources[0];
  EXPECT_EQ(part->name, "{self}.a");
  EXPECT_EQ(kind.delegates.at(0).target, part);
  EXPECT_EQ(kind.body->resources[1]->config->find("body")->reference.target, part);
  EXPECT_THAT(part->config->find("body")->self_path().value(), ::testing::ElementsAre("work", "next"));
  EXPECT_FALSE(part->config->find("label")->self_path());
  EXPECT_EQ(part->config->find("label")->timing, Timing::Creation);
}

TEST(Graph, AChildInheritsAllButWhatItsBaseHides) {
  const auto loaded = load_application(R"(---
{kind: Telo.Definition, metadata: {name: Wider}, extends: Lib.Flow, schema: {required: [more]}}
---
{kind: Telo.Definition, metadata: {name: Narrower}, extends: Self.Wider, base: {more: 1}, schema: {type: object}}
)");
  const Module& root = *loaded.graph.root;
  const Kind& narrower = *root.find_kind("App.Narrower");
  EXPECT_EQ(narrower.capability, Capability::Runnable);
  EXPECT_TRUE(narrower.is_a(*root.find_kind("Telo.Executable")));
  EXPECT_FALSE(narrower.is_a(*root.find_kind("Telo.Invocable")));
  EXPECT_EQ(narrower.input_type, root.find_kind("Lib.Flow")->input_type);
  EXPECT_EQ(narrower.config_schema(), (Map{{"type", "object"}}));
  EXPECT_EQ(narrower.base->value["port"], 80);

  const auto wider = schema::Schema::compile(narrower.parent->config_schema());
  EXPECT_TRUE(wider.accepts(parse_json(R"({"more": 1, "retry": {"loud": true}})")));
  EXPECT_FALSE(wider.accepts(parse_json(R"({"more": 1, "retry": {"quiet": true}})")));
  EXPECT_FALSE(wider.accepts(parse_json(R"({"port": 1})")));
}

TEST(Graph, AContractIsSelfContainedInEverySpelling) {
  const std::string types = R"(---
kind: Telo.JsonSchema
metadata: {name: Named}
schema: {required: [name], properties: {name: {$ref: "#/$defs/Text"}}, $defs: {Text: {type: string}}}
rules: [{condition: "this.name != ''", code: EMPTY}]
---
kind: Telo.JsonSchema
metadata: {name: Tree}
extends: Named
schema: {properties: {left: !ref Tree, right: {$ref: "telo://Self/Tree"}}}
---
kind: Lib.Flow
metadata: {name: a}
inputType: )";
  for (const auto* spelling :
       {"!ref Tree", "Tree", "{kind: Telo.JsonSchema, extends: Tree, schema: {}}", "{allOf: [!ref Tree]}"}) {
    const auto loaded = load_application(types + spelling);
    const auto shape = schema::Schema::compile(resource_named(loaded, "a").input_type->schema);
    EXPECT_TRUE(shape.accepts(parse_json(R"({"name": "a", "left": {"name": "b"}})"))) << spelling;
    EXPECT_FALSE(shape.accepts(parse_json(R"({"name": "a", "left": {"name": 1}})"))) << spelling;
    EXPECT_FALSE(shape.accepts(parse_json(R"({"name": "a", "right": {}})"))) << spelling;
    EXPECT_EQ(resource_named(loaded, "Tree").declared_type->rules.at(0).code, "EMPTY");
  }
}

TEST(Suggestions, OfferOnlyWhatIsClose) {
  const std::vector<std::string> names{"Run.Loop", "Run.Value", "steps", "a"};
  EXPECT_EQ(closest_match("Run.Vlaue", names), "Run.Value");
  EXPECT_EQ(closest_match("run.loop", names), "Run.Loop");
  EXPECT_EQ(closest_match("step", names), "steps");
  EXPECT_EQ(closest_match("Run.Lamp", names), std::nullopt);
  EXPECT_EQ(closest_match("b", names), std::nullopt);
}

}  // namespace
}  // namespace ebb::manifest
