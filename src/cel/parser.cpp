#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "cel/ast.hpp"
#include "cel/lexer.hpp"
#include "cel/macros.hpp"

namespace ebb::cel {
namespace {

using NodePtr = std::unique_ptr<Node>;

constexpr auto kReservedWords = std::to_array<std::string_view>(
    {"as",  "break", "const",     "continue", "else",    "false",  "for",  "function", "if",   "import", "in",
     "let", "loop",  "namespace", "null",     "package", "return", "true", "var",      "void", "while"});

/// How tightly a binary operator binds; 0 for any other token.
int precedence_of(const Token& token) {
  const std::string_view text = token.text;
  if (text == "||") return 1;
  if (text == "&&") return 2;
  if (text == "==" || text == "!=" || text == "<" || text == "<=" || text == ">" || text == ">=" ||
      text == "in") {
    return 3;
  }
  if (text == "+" || text == "-") return 4;
  return text == "*" || text == "/" || text == "%" ? 5 : 0;
}

NodePtr node_at(Node::Kind kind, const Token& token) {
  auto node = std::make_unique<Node>();
  node->kind = kind;
  node->begin = node->offset = token.offset;
  node->end = token.end();
  return node;
}

void adopt(Node& parent, NodePtr child) {
  if (child->height >= kMaxTreeHeight) {
    throw SyntaxError{
        fmt::format("more than {} operations depend on one another; split the expression", kMaxTreeHeight),
        parent.offset};
  }
  parent.height = std::max<std::uint16_t>(parent.height, child->height + 1);
  parent.begin = std::min(parent.begin, child->begin);
  parent.end = std::max(parent.end, child->end);
  parent.children.push_back(std::move(child));
}

class Parser {
 public:
  explicit Parser(std::string_view source) : tokens_{tokenize(source)} {}

  NodePtr whole_expression() {
    NodePtr root = expression();
    if (peek().kind != Token::Kind::End) fail_expecting("an operator or the end");
    return root;
  }

 private:
  const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  const Token& take() { return tokens_[next_++]; }
  bool accept(std::string_view symbol) {
    if (peek().text != symbol) return false;
    ++next_;
    return true;
  }
  const Token& expect(std::string_view symbol) {
    if (peek().text != symbol) fail_expecting(fmt::format("'{}'", symbol));
    return take();
  }
  [[noreturn]] void fail_expecting(std::string_view wanted) const {
    const Token& found = peek();
    std::string description = fmt::format("'{}'", found.text);
    if (found.kind == Token::Kind::End) description = "the end of the expression";
    if (found.kind == Token::Kind::Literal)
      description = fmt::format("a {} literal", found.value.type_name());
    throw SyntaxError{fmt::format("expected {}, but found {}", wanted, description), found.offset};
  }
  [[noreturn]] void fail_nesting() const {
    throw SyntaxError{fmt::format("nested more than {} deep; split the expression", kMaxNesting),
                      peek().offset};
  }

  NodePtr expression() {
    if (++nesting_ > kMaxNesting) fail_nesting();
    NodePtr node = binary();
    if (peek().text == "?") {
      NodePtr conditional = node_at(Node::Kind::Conditional, take());
      adopt(*conditional, std::move(node));
      adopt(*conditional, expression());
      expect(":");
      adopt(*conditional, expression());
      node = std::move(conditional);
    }
    --nesting_;
    return node;
  }

  // Operators wait on an explicit stack, so that only brackets use the call stack.
  NodePtr binary() {
    std::vector<NodePtr> operands;
    std::vector<const Token*> waiting;
    for (;;) {
      operands.push_back(unary());
      const int precedence = precedence_of(peek());
      while (!waiting.empty() && precedence_of(*waiting.back()) >= precedence) {
        combine(*waiting.back(), operands);
        waiting.pop_back();
      }
      if (precedence == 0) return std::move(operands.back());
      waiting.push_back(&take());
    }
  }

  static void combine(const Token& symbol, std::vector<NodePtr>& operands) {
    NodePtr right = std::move(operands.back());
    operands.pop_back();
    NodePtr& left = operands.back();
    Node::Kind kind = Node::Kind::Binary;
    if (symbol.text == "&&") kind = Node::Kind::And;
    if (symbol.text == "||") kind = Node::Kind::Or;
    if (kind == Node::Kind::Binary || left->kind != kind) {
      NodePtr parent = node_at(kind, symbol);
      parent->name = symbol.text;
      adopt(*parent, std::move(left));
      left = std::move(parent);
    }
    adopt(*left, std::move(right));
  }

  bool at_negative_integer() const { return peek().text == "-" && peek(1).kind == Token::Kind::Integer; }

  NodePtr unary() {
    const std::size_t first_prefix = next_;
    while ((peek().text == "!" || peek().text == "-") && !at_negative_integer()) ++next_;
    std::size_t prefix = next_;
    NodePtr node = primary();
    while (peek().text == "." || peek().text == "[") {
      node = peek().text == "." ? member(std::move(node)) : index(std::move(node));
    }
    while (prefix > first_prefix) {
      const Token& symbol = tokens_[--prefix];
      NodePtr parent = node_at(symbol.text == "!" ? Node::Kind::Not : Node::Kind::Negate, symbol);
      adopt(*parent, std::move(node));
      node = std::move(parent);
    }
    return node;
  }

  NodePtr member(NodePtr operand) {
    take();
    const bool optional = accept("?");
    const Token& name = peek();
    if (name.kind != Token::Kind::Word && name.kind != Token::Kind::QuotedWord)
      fail_expecting("a field's name");
    NodePtr node = node_at(Node::Kind::Select, take());
    node->name = name.kind == Token::Kind::Word ? name.text : name.value.as_string();
    node->optional = optional;
    adopt(*node, std::move(operand));
    if (!optional && peek().text == "(") call(*node, Node::Kind::Method);
    return node;
  }

  NodePtr index(NodePtr operand) {
    NodePtr node = node_at(Node::Kind::Index, take());
    node->optional = accept("?");
    adopt(*node, std::move(operand));
    adopt(*node, expression());
    node->end = expect("]").end();
    return node;
  }

  void call(Node& node, Node::Kind kind) {
    node.kind = kind;
    take();
    if (peek().text != ")") {
      do {
        adopt(node, expression());
      } while (accept(","));
    }
    node.end = expect(")").end();
    expand_macro(node);
  }

  NodePtr primary() {
    const Token& token = peek();
    if (token.kind == Token::Kind::Integer || at_negative_integer()) return integer();
    if (token.kind == Token::Kind::Literal) return literal(token.value);
    if (token.text == "true" || token.text == "false") return literal(token.text == "true");
    if (token.text == "null") return literal(nullptr);
    if (token.text == "[") return aggregate(Node::Kind::List, "]");
    if (token.text == "{") return aggregate(Node::Kind::Map, "}");
    if (!accept("(")) return identifier();
    NodePtr inner = expression();
    inner->begin = token.offset;
    inner->end = expect(")").end();
    return inner;
  }

  NodePtr literal(Value value) {
    NodePtr node = node_at(Node::Kind::Literal, take());
    node->literal = std::move(value);
    return node;
  }

  NodePtr integer() {
    const std::uint32_t begin = peek().offset;
    const bool negative = accept("-");
    const std::uint64_t magnitude = peek().value.as_uint();
    constexpr std::uint64_t kLargest = std::numeric_limits<std::int64_t>::max();
    if (magnitude > (negative ? kLargest + 1 : kLargest))
      throw SyntaxError{"this is too large for an int", begin};
    NodePtr node = literal(static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude));
    node->begin = node->offset = begin;
    return node;
  }

  NodePtr identifier() {
    const Token& name = peek();
    if (name.kind != Token::Kind::Word) fail_expecting("a value");
    if (is_reserved_word(name.text)) {
      throw SyntaxError{"'" + std::string{name.text} + "' is a reserved word and cannot be a name",
                        name.offset};
    }
    NodePtr node = node_at(Node::Kind::Identifier, take());
    node->name = name.text;
    if (peek().text == "(") call(*node, Node::Kind::Call);
    return node;
  }

  NodePtr aggregate(Node::Kind kind, std::string_view closer) {
    NodePtr node = node_at(kind, take());
    while (peek().text != closer) {
      NodePtr optional_item = peek().text == "?" ? node_at(Node::Kind::OptionalItem, take()) : nullptr;
      if (kind == Node::Kind::Map) {
        adopt(*node, expression());
        expect(":");
      }
      NodePtr item = expression();
      if (optional_item) adopt(*optional_item, std::exchange(item, nullptr));
      adopt(*node, std::move(item ? item : optional_item));
      if (!accept(",")) break;
    }
    node->end = expect(closer).end();
    return node;
  }

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::size_t nesting_ = 0;
};

}  // namespace

bool is_reserved_word(std::string_view word) { return std::ranges::binary_search(kReservedWords, word); }

Ast parse(std::string_view source) {
  if (source.size() > kMaxSourceBytes) {
    throw SyntaxError{fmt::format("the expression is longer than {} bytes; split it", kMaxSourceBytes), 0};
  }
  auto tree = std::make_shared<Ast::Tree>();
  tree->source = source;
  tree->root = Parser{tree->source}.whole_expression();
  return Ast{std::move(tree)};
}

}  // namespace ebb::cel
