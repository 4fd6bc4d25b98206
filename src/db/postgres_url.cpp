#include "db/postgres_url.hpp"

#include <algorithm>

#include "ebb/error.hpp"

namespace ebb::db {
namespace {

/// Everything after `://`, cut where libpq cuts it.
struct UrlParts {
  explicit UrlParts(std::string_view rest) {
    const std::size_t at = rest.find_first_of("@/");
    if (at != std::string_view::npos && rest[at] == '@') {
      credentials = rest.substr(0, at + 1);
      rest.remove_prefix(at + 1);
    }
    const std::size_t question_mark = std::min(rest.find('?'), rest.size());
    location = rest.substr(0, question_mark);
    query = rest.substr(question_mark);
  }

  /// A password with a bare `@` or `/` is read as a host, port or database, which messages quote.
  bool spills_password() const {
    if (location.find('@') != std::string_view::npos) return true;
    const std::string_view hosts = location.substr(0, location.find('/'));
    const std::size_t colon = hosts.find_last_of(":]");
    if (colon == std::string_view::npos) return false;
    const std::string_view port = hosts.substr(colon + 1, hosts.find(',', colon) - colon - 1);
    return port.find_first_not_of("0123456789") != std::string_view::npos;
  }

  std::string_view credentials;  // with their `@`
  std::string_view location;
  std::string_view query;  // with its `?`
};

/// Keeps only the parameters' names, and the one value that people look for.
std::string hide_query_values(std::string_view query) {
  std::string hidden;
  while (!query.empty()) {
    const std::string_view parameter = query.substr(0, query.find('&', 1));
    const std::string_view name = parameter.substr(0, parameter.find('='));
    hidden += name.substr(1) == "sslmode" ? std::string{parameter} : std::string{name} + "=***";
    query.remove_prefix(parameter.size());
  }
  return hidden;
}

}  // namespace

bool is_postgres_url(std::string_view text) {
  return text.starts_with("postgres://") || text.starts_with("postgresql://");
}

bool looks_like_url(std::string_view text) {
  return text.find("://") != std::string_view::npos || text.find("password=") != std::string_view::npos;
}

PgUrl::PgUrl(std::string url) : url_{std::move(url)} {
  if (!is_postgres_url(url_) || url_.find('\0') != std::string::npos) {
    throw Error{"ERR_POSTGRES_URL",
                "A PostgreSQL URL looks like postgres://user:password@host:5432/database."};
  }
  const std::size_t scheme_size = url_.find("://") + 3;
  const UrlParts parts{std::string_view{url_}.substr(scheme_size)};
  if (parts.spills_password()) {
    throw Error{"ERR_POSTGRES_URL",
                "The PostgreSQL URL has a stray '@' or a port that is not a number. In a user name or "
                "password, write '@' as %40 and '/' as %2F."};
  }
  display_ = url_.substr(0, scheme_size);
  const std::size_t colon = parts.credentials.find(':');
  display_ += parts.credentials.substr(0, colon);
  if (colon != std::string_view::npos) display_ += ":***@";
  display_ += parts.location;
  display_ += hide_query_values(parts.query);
}

}  // namespace ebb::db
