#include "cel/utf8.hpp"

#include <iterator>

#include <boost/locale/utf.hpp>

namespace ebb::cel {

namespace utf = boost::locale::utf;

char32_t take_code_point(std::string_view& text) {
  const auto* next = text.begin();
  const auto code_point = utf::utf_traits<char>::decode(next, text.end());
  const bool valid = code_point != utf::illegal && code_point != utf::incomplete;
  text.remove_prefix(valid ? next - text.begin() : 1);
  return valid ? code_point : U'\uFFFD';
}

void append_code_point(std::string& out, char32_t code_point) {
  utf::utf_traits<char>::encode(code_point, std::back_inserter(out));
}

std::size_t byte_offset(std::string_view text, std::size_t index) {
  std::string_view rest = text;
  for (; index > 0; --index) {
    if (rest.empty()) return std::string_view::npos;
    take_code_point(rest);
  }
  return text.size() - rest.size();
}

}  // namespace ebb::cel
