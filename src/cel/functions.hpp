// The catalogue of functions. The evaluator and the type checker both read it.
#pragma once

#include <any>
#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cel/budget.hpp"
#include "cel/type_set.hpp"
#include "ebb/value.hpp"

namespace ebb::cel {

/// A method's receiver counts as its first argument.
inline constexpr std::size_t kMaxArguments = 4;

/// What a function's body gets. The arguments have the types of its signature.
struct Call {
  std::span<const Value* const> arguments;
  Budget& budget;
  /// What Function::prepare returned, if there is one.
  const std::any& prepared;
  std::string failure{};

  std::size_t size() const { return arguments.size(); }
  const Value& operator[](std::size_t index) const { return *arguments[index]; }
  std::string_view text(std::size_t index) const { return arguments[index]->as_string(); }
  const List& list(std::size_t index) const { return arguments[index]->as_list(); }
  /// Return this to fail. The reason must not quote an argument, which may be a secret.
  Value fail(std::string reason) {
    failure = std::move(reason);
    return {};
  }
};

/// One overload. The evaluator charges for its text arguments and for a text result. A body charges for the
/// elements that it visits or builds, and in advance for text that may be far longer than its arguments.
struct Function {
  /// "size(list): int", or "string.indexOf(string, int?): int" for a method whose last argument may be left
  /// out.
  std::string_view signature;
  Value (*body)(Call&) = nullptr;
  /// Does once what need not be done for each call. An argument is null unless it is constant.
  std::any (*prepare)(std::span<const Value* const> arguments) = nullptr;
  bool deterministic = true;
};

/// A function with its signature read.
struct Overload {
  Function function;
  std::string_view name;
  bool is_method = false;
  std::array<TypeSet, kMaxArguments> parameters{};
  std::size_t fewest_arguments = 0;
  std::size_t most_arguments = 0;
  TypeSet result = kDyn;

  bool takes(bool as_method, std::size_t arguments) const {
    return as_method == is_method && arguments >= fewest_arguments && arguments <= most_arguments;
  }
};

/// Sorted by name.
std::span<const Overload> all_overloads();
std::span<const Overload> overloads_named(std::string_view name);
/// False if a call may give another result for the same arguments.
bool is_deterministic(std::string_view name);

// The parts of the catalogue, each in functions/.
std::vector<Function> collection_functions();
std::vector<Function> conversion_functions();
std::vector<Function> encoding_functions();
std::vector<Function> format_functions();
std::vector<Function> math_functions();
std::vector<Function> regex_functions();
std::vector<Function> string_functions();
std::vector<Function> time_functions();
std::vector<Function> uuid_functions();

}  // namespace ebb::cel
