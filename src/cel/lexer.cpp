#include "cel/lexer.hpp"

#include <algorithm>
#include <charconv>
#include <string>

#include "cel/ast.hpp"
#include "cel/utf8.hpp"
#include "value/text.hpp"

namespace ebb::cel {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_hex_digit(char c) { return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }
bool starts_word(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool continues_word(char c) { return starts_word(c) || is_digit(c); }
bool is_quote(char c) { return c == '"' || c == '\''; }

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_{source} {}

  Token next() {
    skip_blanks_and_comments();
    start_ = position_;
    if (at_end()) return token(Token::Kind::End);
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (is_quote(peek())) return quoted_text("");
    if (peek() == '`') return quoted_word();
    return starts_word(peek()) ? word() : symbol();
  }

 private:
  bool at_end() const { return position_ >= source_.size(); }
  char peek(std::size_t ahead = 0) const {
    return position_ + ahead < source_.size() ? source_[position_ + ahead] : '\0';
  }
  std::string_view since(std::size_t offset) const { return source_.substr(offset, position_ - offset); }
  bool skip(std::string_view text) {
    if (!source_.substr(position_).starts_with(text)) return false;
    position_ += text.size();
    return true;
  }
  void skip_while(bool (*wanted)(char)) {
    while (wanted(peek())) ++position_;
  }
  Token token(Token::Kind kind, Value value = {}) const {
    return {kind, since(start_), static_cast<std::uint32_t>(start_), std::move(value)};
  }

  void skip_blanks_and_comments() {
    for (;;) {
      position_ = std::min(source_.find_first_not_of(" \t\r\n\f", position_), source_.size());
      if (!skip("//")) return;
      position_ = std::min(source_.find('\n', position_), source_.size());
    }
  }

  Token symbol() {
    for (const std::string_view pair : {"==", "!=", "<=", ">=", "&&", "||"}) {
      if (skip(pair)) return token(Token::Kind::Symbol);
    }
    if (std::string_view{"()[]{}.,:?+-*/%!<>"}.find(peek()) != std::string_view::npos) {
      ++position_;
      return token(Token::Kind::Symbol);
    }
    std::string_view rest = source_.substr(position_);
    std::string character;
    append_code_point(character, take_code_point(rest));
    const bool half_operator = character == "=" || character == "&" || character == "|";
    throw SyntaxError{"unexpected character " + to_json(character) +
                          (half_operator ? "; did you mean '" + character + character + "'?" : ""),
                      position_};
  }

  Token word() {
    skip_while(continues_word);
    if (is_quote(peek())) {
      const std::string prefix = to_lower_ascii(since(start_));
      if (prefix == "r" || prefix == "b" || prefix == "br" || prefix == "rb") return quoted_text(prefix);
    }
    return token(Token::Kind::Word);
  }

  Token quoted_word() {
    const std::size_t close = source_.find('`', position_ + 1);
    if (close == std::string_view::npos) throw SyntaxError{"this ` is never closed", start_};
    position_ = close + 1;
    return token(Token::Kind::QuotedWord, source_.substr(start_ + 1, close - start_ - 1));
  }

  Token number() {
    if (skip("0x") || skip("0X")) {
      skip_while(is_hex_digit);
      return integer(since(start_ + 2), 16);
    }
    skip_while(is_digit);
    const std::size_t whole_part_end = position_;
    if (peek() == '.' && is_digit(peek(1))) {
      ++position_;
      skip_while(is_digit);
    }
    const std::size_t exponent_digits = peek(1) == '+' || peek(1) == '-' ? 2 : 1;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(exponent_digits))) {
      position_ += exponent_digits;
      skip_while(is_digit);
    }
    if (position_ == whole_part_end) return integer(since(start_), 10);
    const auto real = read_double(since(start_));
    if (!real) throw SyntaxError{"this number is too large for a double", start_};
    return token(Token::Kind::Literal, *real);
  }

  Token integer(std::string_view digits, int base) {
    std::uint64_t magnitude = 0;
    if (std::from_chars(digits.begin(), digits.end(), magnitude, base).ec != std::errc{}) {
      throw SyntaxError{"this is not a 64-bit integer", start_};
    }
    const bool is_unsigned = skip("u") || skip("U");
    return token(is_unsigned ? Token::Kind::Literal : Token::Kind::Integer, Value::uint(magnitude));
  }

  Token quoted_text(std::string_view prefix) {
    const bool raw = prefix.find('r') != std::string_view::npos;
    const bool bytes = prefix.find('b') != std::string_view::npos;
    const bool triple = peek(1) == peek() && peek(2) == peek();
    const std::string_view quote = source_.substr(position_, triple ? 3 : 1);
    position_ += quote.size();
    std::string text;
    while (!skip(quote)) {
      if (at_end() || (!triple && (peek() == '\n' || peek() == '\r'))) {
        throw SyntaxError{"this string is not closed on its line", start_};
      }
      if (peek() == '\\' && !raw) {
        read_escape(text, bytes);
      } else {
        text += source_[position_++];
      }
    }
    if (bytes) return token(Token::Kind::Literal, Value::bytes(text));
    if (!is_utf8(text)) throw SyntaxError{"this string is not valid UTF-8", start_};
    return token(Token::Kind::Literal, text);
  }

  void read_escape(std::string& out, bool bytes) {
    constexpr std::string_view kLetters = "abfnrtv\\?\"'`";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\?\"'`";
    const std::size_t backslash = position_;
    const char letter = peek(1);
    if (const auto simple = kLetters.find(letter); simple != std::string_view::npos) {
      out += kMeanings[simple];
      position_ += 2;
      return;
    }
    std::optional<std::uint32_t> code;
    if (letter == 'x' || letter == 'X') code = escaped_number(2, 2, 16);
    if (letter >= '0' && letter <= '3') code = escaped_number(1, 3, 8);
    if (letter == 'u' && !bytes) code = escaped_number(2, 4, 16);
    if (letter == 'U' && !bytes) code = escaped_number(2, 8, 16);
    if (!code || *code > 0x10FFFF || (*code >= 0xD800 && *code <= 0xDFFF)) {
      throw SyntaxError{R"(invalid escape; write a backslash as \\, or use a raw string: r'...')", backslash};
    }
    if (bytes) {
      out += static_cast<char>(*code);
    } else {
      append_code_point(out, *code);
    }
  }

  std::optional<std::uint32_t> escaped_number(std::size_t lead, std::size_t length, int base) {
    const std::string_view digits = source_.substr(position_ + lead, length);
    std::uint32_t code = 0;
    const char* stop = std::from_chars(digits.begin(), digits.end(), code, base).ptr;
    if (digits.size() != length || stop != digits.end()) return std::nullopt;
    position_ += lead + length;
    return code;
  }

  std::string_view source_;
  std::size_t position_ = 0;
  std::size_t start_ = 0;
};

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  Lexer lexer{source};
  std::vector<Token> tokens;
  do {
    tokens.push_back(lexer.next());
  } while (tokens.back().kind != Token::Kind::End);
  return tokens;
}

std::optional<double> read_double(std::string_view text) {
  double number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  if (stop != text.end()) return std::nullopt;
  if (error == std::errc{}) return number;
  const bool negative_exponent = text.find('-', 1) != std::string_view::npos;
  return negative_exponent ? std::optional{0.0} : std::nullopt;
}

}  // namespace ebb::cel
