// Cuts an expression into tokens.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ebb/value.hpp"

namespace ebb::cel {

struct Token {
  enum class Kind : std::uint8_t {
    Word,
    QuotedWord,  // `content-type`; `value` is the name
    Symbol,
    Integer,  // `value` is a Uint, because the sign is a token of its own
    Literal,
    End
  };
  Kind kind = Kind::End;
  std::string_view text;
  std::uint32_t offset = 0;
  Value value;

  std::uint32_t end() const { return offset + static_cast<std::uint32_t>(text.size()); }
};

/// The last token is End. Throws SyntaxError.
std::vector<Token> tokenize(std::string_view source);

/// The whole of `text` as a double. A number too small becomes zero; one too large is refused.
std::optional<double> read_double(std::string_view text);

}  // namespace ebb::cel
