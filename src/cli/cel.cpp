#include <memory>

#include <fmt/core.h>

#include "cel/functions.hpp"
#include "cel/interpolation.hpp"
#include "cel/objects.hpp"
#include "cel/program.hpp"
#include "cli/commands.hpp"

namespace ebb::cli {
namespace {

struct EvalArguments {
  std::string expression;
  std::string context = "{}";
  bool json = false;
};

cel::Environment read_context(const std::string& text) {
  Value context;
  try {
    context = parse_json(text);
  } catch (const Error& error) {
    throw Error{error.code(), "--context: " + error.message()};
  }
  if (!context.is_map()) throw Error{"ERR_USAGE", R"(--context must be a JSON object, such as '{"n": 1}')"};
  cel::Environment environment;
  for (const auto& [name, value] : context.as_map())
    environment.define_constant(std::string{name.as_string()}, value);
  return environment;
}

cel::Ast parse_expression(const std::string& source) {
  try {
    return cel::parse(source);
  } catch (const cel::SyntaxError& error) {
    throw Error{error.code(), fmt::format("at byte {}: {}", error.offset() + 1, error.message())};
  }
}

/// A type as its name, and an optional as its content or null.
Value as_data(const Value& result) {
  if (const auto* type = result.object_if<cel::TypeValue>()) return type->name();
  const auto* optional = result.object_if<cel::Optional>();
  if (!optional) return result;
  return optional->content() ? as_data(*optional->content()) : Value{};
}

int evaluate_expression(const EvalArguments& arguments) {
  const cel::Environment environment = read_context(arguments.context);
  const Value result = as_data(cel::compile(parse_expression(arguments.expression), environment).evaluate());
  std::string text;
  if (arguments.json || result.is_null() || result.is_list() || result.is_map()) {
    text = to_json(result);
  } else {
    cel::append_interpolated(text, result);
  }
  fmt::print("{}\n", text);
  return kDone;
}

int list_cel_functions() {
  for (const cel::Overload& overload : cel::all_overloads()) {
    fmt::print("{}{}\n", overload.function.signature,
               overload.function.deterministic ? "" : "  [non-deterministic]");
  }
  return kDone;
}

}  // namespace

void add_cel(Command& ebb) {
  Command group = ebb.subcommand("cel", "Try CEL expressions");
  const auto arguments = std::make_shared<EvalArguments>();
  group.subcommand("eval", "Evaluate one expression")
      .required("EXPR", arguments->expression, "The expression; put -- before one that starts with a dash")
      .optional("--context", arguments->context, "A JSON object whose members are the expression's variables")
      .flag("--json", arguments->json, "Print the result as JSON, even if it is a string")
      .action([arguments] { return evaluate_expression(*arguments); });
  group.subcommand("functions", "List the signature of every function").action(list_cel_functions);
}

}  // namespace ebb::cli
