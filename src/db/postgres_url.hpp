// A PostgreSQL URL, whose password must reach no message.
#pragma once

#include <string>
#include <string_view>

namespace ebb::db {

/// True for text that starts with postgres:// or postgresql://.
bool is_postgres_url(std::string_view text);
/// True for any URL or connection string, which may hold a password and so is no path.
bool looks_like_url(std::string_view text);

class PgUrl {
 public:
  /// Takes all that libpq does: sslmode, several hosts, keepalives. Throws ERR_POSTGRES_URL.
  explicit PgUrl(std::string url);

  /// With `***` for each password.
  const std::string& display() const { return display_; }
  const std::string& with_password() const { return url_; }

 private:
  std::string url_;
  std::string display_;
};

}  // namespace ebb::db
