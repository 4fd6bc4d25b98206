// A parsed CEL expression. It never changes, so any thread may read it and copies share it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/error.hpp"
#include "ebb/value.hpp"

namespace ebb::cel {

inline constexpr std::size_t kMaxSourceBytes = 100'000;
/// Brackets and conditionals inside one another.
inline constexpr std::size_t kMaxNesting = 100;
/// Operations that apply to one another's results, as in a long sum. Bounds every walk over a tree.
inline constexpr std::size_t kMaxTreeHeight = 250;

struct Node {
  /// The comments give the children.
  enum class Kind : std::uint8_t {
    Literal,
    Identifier,
    Select,        // operand; `name` is the field
    Index,         // operand, index
    Has,           // operand; `name` is the field
    Call,          // arguments; `name` may be qualified, as in optional.of
    Method,        // receiver, arguments
    List,          // elements
    Map,           // key, value, key, value...
    OptionalItem,  // the x of [?x] and {?key: x}
    Not,
    Negate,
    Binary,       // left, right; `name` is the operator
    And,          // two or more terms
    Or,           // two or more terms
    Conditional,  // condition, then, otherwise
    HasValue,     // optional
    ValueOf,      // optional
    OrValue,      // optional, fallback
    OrOptional,   // optional, another optional
    // In the macros, `name` is a variable that every child but the first can read.
    All,        // range, predicate
    Exists,     // range, predicate
    ExistsOne,  // range, predicate
    Filter,     // range, predicate
    Transform,  // map(): range, perhaps a predicate, result
    Bind,       // value, result
    OptMap,     // optional, result
    OptFlatMap  // optional, result
  };

  Kind kind = Kind::Literal;
  /// For Select and Index: written with `?`.
  bool optional = false;
  std::uint16_t height = 1;
  /// Byte offsets in the source: the whole node is [begin, end), and its operator or name is at `offset`.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::uint32_t offset = 0;
  std::string name;
  Value literal;
  std::vector<std::unique_ptr<Node>> children;

  const Node& child(std::size_t index) const { return *children[index]; }
  bool binds_variable() const { return kind >= Kind::All; }
};

/// Has the code CEL_SYNTAX_ERROR. The message does not repeat the source.
class SyntaxError : public Error {
 public:
  SyntaxError(std::string message, std::size_t offset)
      : Error{"CEL_SYNTAX_ERROR", std::move(message)}, offset_{offset} {}
  /// In bytes from the start of the expression.
  std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

class Ast {
 public:
  const Node& root() const { return *tree_->root; }
  const std::string& source() const { return tree_->source; }
  std::string_view source_of(const Node& node) const {
    return std::string_view{source()}.substr(node.begin, node.end - node.begin);
  }

 private:
  friend Ast parse(std::string_view source);
  struct Tree {
    std::string source;
    std::unique_ptr<Node> root;
  };
  explicit Ast(std::shared_ptr<const Tree> tree) : tree_{std::move(tree)} {}
  std::shared_ptr<const Tree> tree_;
};

/// Throws SyntaxError, also past the limits above.
Ast parse(std::string_view source);

/// True for a word that cannot be a variable's name, such as `in` or `namespace`.
bool is_reserved_word(std::string_view word);

}  // namespace ebb::cel
