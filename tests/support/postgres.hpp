// Fresh databases on the cluster that with_postgres.sh started. Link ebb::db.
#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "db/postgres.hpp"
#include "value/random.hpp"
#include "value/text.hpp"

namespace ebb::testing {

inline std::string postgres_admin_url() {
  const char* url = std::getenv("EBB_TEST_POSTGRES");
  if (url == nullptr) {
    throw std::runtime_error{
        "EBB_TEST_POSTGRES is not set: run this test through tests/support/with_postgres.sh"};
  }
  return url;
}

/// A new, empty database, dropped with this object.
class FreshDatabase {
 public:
  FreshDatabase() { administer("CREATE DATABASE " + name_); }
  FreshDatabase(const FreshDatabase&) = delete;
  FreshDatabase& operator=(const FreshDatabase&) = delete;
  ~FreshDatabase() { administer("DROP DATABASE " + name_ + " WITH (FORCE)"); }

  const std::string& name() const { return name_; }
  std::string url() const {
    std::string url = postgres_admin_url();
    const std::size_t path = url.rfind('/') + 1;
    return url.replace(path, url.find('?') - path, name_);
  }

 private:
  static void administer(const std::string& sql) {
    db::PgConnection{db::PgUrl{postgres_admin_url()}}.run_script(sql);
  }

  std::string name_ = "test_" + encode_hex(random_bytes(12));
};

}  // namespace ebb::testing
