#include <map>

#include "kernel/callee.hpp"
#include "kernel/host.hpp"
#include "modules/ai/controllers.hpp"
#include "modules/ai/providers.hpp"

namespace ebb::modules::ai {
namespace {

class Tools final : public ToolProvider {
 public:
  explicit Tools(ResourceContext& ctx) {
    for (const Config& entry : ctx.config()["tools"].items()) {
      const Ref target = entry["tool"].ref();
      const std::string name = entry["name"].text(target.name());
      Map listed{{"name", name}, {"parameters", entry["parameters"].value()}};
      if (entry["description"]) listed.set("description", entry["description"].value());
      listing_.push_back(std::move(listed));
      tools_.emplace(
          name, Tool{target, entry["inputs"].formula({"arguments"}), entry["result"].formula({"result"})});
    }
  }

  Value list_tools() override { return listing_; }

  Value call_tool(std::string_view name, const Value& arguments) override {
    const Tool& tool = find(name);
    Value result = tool.target.invoke(tool.inputs ? tool.inputs(arguments) : arguments);
    try {
      return tool.result ? tool.result(result) : result;
    } catch (const Error& error) {
      throw Error{error.code(), "the tool ran, but its `result` failed: " + error.message()};
    }
  }

  std::string callee_of(std::string_view name) const override {
    const Ref& target = find(name).target;
    return kernel::callee_in_journal(kernel::declaration_of(target), target.name());
  }

 private:
  struct Tool {
    Ref target;
    Formula inputs;
    Formula result;
  };

  const Tool& find(std::string_view name) const { return tools_.at(std::string{name}); }

  List listing_;
  std::map<std::string, Tool> tools_;
};

}  // namespace

void add_tools(Registry& registry) { registry.add_controller<Tools>("ai/Tools"); }

}  // namespace ebb::modules::ai
