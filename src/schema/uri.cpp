#include "schema/uri.hpp"

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

namespace ebb::schema {

bool is_uri(std::string_view text) { return boost::urls::parse_uri(text).has_value(); }
bool is_uri_reference(std::string_view text) { return boost::urls::parse_uri_reference(text).has_value(); }

Location locate(const std::string& base, std::string_view reference) {
  const auto hash = reference.find('#');
  const auto document = reference.substr(0, hash);
  const auto fragment = hash == std::string_view::npos ? std::string_view{} : reference.substr(hash + 1);

  Location location{document.empty() ? base : std::string{document}, std::string{fragment}};
  if (const auto encoded = boost::urls::make_pct_string_view(fragment)) location.fragment = encoded->decode();

  const auto from = boost::urls::parse_uri(base);
  const auto relative = boost::urls::parse_relative_ref(document);
  boost::urls::url resolved;
  if (!document.empty() && from && relative && boost::urls::resolve(*from, *relative, resolved)) {
    location.document = resolved.buffer();
  }
  return location;
}

}  // namespace ebb::schema
