#include "proxy/recipe.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "context/outlets.hpp"
#include "kernel/application.hpp"
#include "kernel/instance.hpp"
#include "ledger/tree/ids.hpp"
#include "modules/effect/action_identity.hpp"
#include "modules/effect/ledger_resource.hpp"
#include "runtime/builtin_modules.hpp"

namespace ebb::proxy {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNoRecipe =
    "{ kind: Telo.Application, metadata: { name: NoRecipe }, imports: { Effect: 'ebb:effect' } }";

bool is_action(const manifest::Resource* resource) {
  return resource->kind->canonical_name == "Effect.Action";
}

bool is_one_manifest(const fs::path& recipes) {
  return !fs::is_directory(recipes) || fs::exists(recipes / "telo.yaml");
}

/// By the name of the server that each is for.
std::map<std::string, fs::path> recipes_in(const fs::path& folder) {
  std::map<std::string, fs::path> found;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder}) {
    const fs::path& path = entry.path();
    if (path.extension() == ".yaml" || path.extension() == ".yml") found.emplace(path.stem(), path);
  }
  return found;
}

/// A server's name may have slashes, which a file's may not.
std::string as_file_name(std::string server_name) {
  std::ranges::replace(server_name, '/', '-');
  return server_name;
}

manifest::Loaded load_users_recipe(const kernel::Modules& modules, const fs::path& path) {
  manifest::Loaded loaded = kernel::load_application(modules, path, {.start = false});
  const manifest::Module& root = *loaded.graph.root;
  const auto require = [&](bool holds, std::string_view fault) {
    if (!holds) throw Error{"ERR_MCP_RECIPE_INVALID", fmt::format("the recipe {} {}", path.string(), fault)};
  };
  require(!root.targets || root.targets->children.empty(), "has `targets`, which `ebb mcp` never starts");
  require(std::ranges::any_of(root.scope->resources, is_action), "has no Effect.Action of its own");
  return loaded;
}

std::string_view shipped_recipe(const std::string& server_name) {
  static const std::initializer_list<std::pair<std::string_view, std::string_view>> recipes{
#include "shipped_recipes.inc"
  };
  for (const auto& [path, text] : recipes) {
    if (fs::path{path}.stem() == server_name) return text;
  }
  return kNoRecipe;
}

manifest::Loaded load_recipe(const kernel::Modules& modules, const std::string& recipes,
                             const std::string& server_name) {
  const std::string name = as_file_name(server_name);
  if (!recipes.empty()) {
    if (is_one_manifest(recipes)) return load_users_recipe(modules, recipes);
    const std::map<std::string, fs::path> found = recipes_in(recipes);
    if (found.contains(name)) return load_users_recipe(modules, found.at(name));
    Logger::global().warn("the folder of recipes has none for this server", {{"wanted", name + ".yaml"}});
  }
  // In no real folder, so that nobody's .env file is taken for its own.
  const fs::path place = fs::path{"/ebb:recipes"} / (name + ".yaml");
  return manifest::load_text(std::string{shipped_recipe(name)}, place, modules.catalogue());
}

std::string name_of_history(const Options& options, const manifest::Module& recipe) {
  constexpr std::size_t kLengthOfDigest = 4;
  if (options.is_name_given) return options.name;
  const Map variables = manifest::bind_environment(recipe, kernel::environment_for(recipe, {})).variables;
  if (variables.empty()) return options.name;
  return options.name + ledger::digest_text(to_json(variables)).substr(1, kLengthOfDigest);
}

}  // namespace

void check_recipes(const std::string& recipes) {
  if (recipes.empty()) return;
  const kernel::Modules modules = builtin_modules();
  if (is_one_manifest(recipes)) {
    load_users_recipe(modules, recipes);
    return;
  }
  const std::map<std::string, fs::path> found = recipes_in(recipes);
  if (found.empty())
    throw Error{"ERR_MCP_RECIPE_INVALID", fmt::format("the folder {} has no recipe", recipes)};
  for (const auto& [name, path] : found) load_users_recipe(modules, path);
}

Recipe::Recipe(const Options& options, const std::string& server_name, modules::mcp_proxy::CallTool call_tool)
    : modules_{builtin_modules()}, loaded_{load_recipe(modules_, options.recipes, server_name)} {
  const auto has_started = std::make_shared<io::Event>();
  const RunOptions run{
      .environment = {{modules::effect::kLedgerInstead, options.ledger},
                      {modules::effect::kNamespaceInstead, name_of_history(options, *loaded_.graph.root)}},
      .stop = ending_.token(),
      .start = false,
      .on_ready = [this, has_started, call_tool = std::move(call_tool)](Application& application) {
        look_into(static_cast<kernel::Host&>(application), call_tool);
        has_started->set();
        io::wait_for_cancellation(ending_.token());
      }};
  application_ = io::spawn([this, has_started, run] {
    try {
      kernel::run_loaded(modules_, loaded_.graph, run);
    } catch (...) {
      has_started->set();
      throw;
    }
  });
  has_started->wait();
  if (!ledger_) application_.join();
  Logger::global().info("changes are recorded", {{"name", ledger_->options().name_space},
                                                 {"ledger", ledger_->store().name()},
                                                 {"actions", actions_.size()}});
}

Recipe::~Recipe() { ending_.cancel(); }

void Recipe::look_into(kernel::Host& host, modules::mcp_proxy::CallTool call_tool) {
  const manifest::Scope& scope = *host.graph().root->scope;
  for (const manifest::Resource* declared : scope.resources) {
    if (!is_action(declared) || declared->origin) continue;
    const Ref action = host.resource(declared->name);
    const Config& config = kernel::Instance::of(action).config();
    const auto [id, version] = modules::effect::action_identity(config, *declared, declared->name);
    ToolAction& highest = actions_[config["id"] ? id : declared->name];
    if (version > highest.version) highest = {action, version, static_cast<bool>(config["recover"])};
    if (const std::string check = declared->name + "Check"; scope.find(check))
      checks_[ledger::handler_key(id, version)] = host.resource(check);
  }
  if (const Ref call = host.builtin_resource("mcp-proxy", "call"))
    call.as<modules::mcp_proxy::Call>().connect(std::move(call_tool));
  ledger_ = &host.builtin_resource("effect", "ledger").as<modules::effect::LedgerResource>().core();
  ledger_->definitions().add_fallback_for_irreversible();
}

const ToolAction* Recipe::action_for(std::string_view tool) const {
  const auto found = actions_.find(tool);
  return found == actions_.end() ? nullptr : &found->second;
}

Ref Recipe::check_for(const ledger::ReceiptIdentity& receipt) const {
  const auto found = checks_.find(ledger::handler_key(receipt));
  return found == checks_.end() ? Ref{} : found->second;
}

}  // namespace ebb::proxy
