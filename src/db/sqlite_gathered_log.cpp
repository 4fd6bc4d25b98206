#include "db/sqlite_gathered_log.hpp"

namespace ebb::db {
namespace {

// SQLite's own files take less than 128 KiB in one write.
constexpr std::size_t kMostGathered = std::size_t{124} << 10;

}  // namespace

bool GatheredLog::suits(Sqlite& database) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(database.handle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  // Without this property SQLite pads a commit to a whole sector, and syncs in the middle of the padding.
  return (file->pMethods->xDeviceCharacteristics(file) & SQLITE_IOCAP_POWERSAFE_OVERWRITE) != 0 &&
         database.query("PRAGMA journal_mode")[0]["journal_mode"] == "wal";
}

GatheredLog::GatheredLog(Sqlite& database, std::string& buffer) : sqlite3_io_methods{}, held_{buffer} {
  held_.clear();
  held_.reserve(kMostGathered);
  sqlite3_file_control(database.handle(), "main", SQLITE_FCNTL_JOURNAL_POINTER, static_cast<void*>(&file_));
  direct_ = file_->pMethods;
  static_cast<sqlite3_io_methods&>(*this) = *direct_;
  xWrite = write;
  xSync = after_flush<&sqlite3_io_methods::xSync>;
  xRead = after_flush<&sqlite3_io_methods::xRead>;
  xTruncate = after_flush<&sqlite3_io_methods::xTruncate>;
  xFileSize = after_flush<&sqlite3_io_methods::xFileSize>;
  file_->pMethods = this;
}

GatheredLog::~GatheredLog() { file_->pMethods = direct_; }

GatheredLog& GatheredLog::of(sqlite3_file* file) {
  return static_cast<GatheredLog&>(*const_cast<sqlite3_io_methods*>(file->pMethods));
}

template <auto Method, class... Arguments>
int GatheredLog::after_flush(sqlite3_file* file, Arguments... arguments) {
  GatheredLog& log = of(file);
  const int result = log.flush();
  return result == SQLITE_OK ? (log.direct_->*Method)(file, arguments...) : result;
}

int GatheredLog::write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) noexcept {
  GatheredLog& log = of(file);
  if (offset != log.held_at_ + std::ssize(log.held_) || log.held_.size() + size > kMostGathered) {
    if (const int result = log.flush(); result != SQLITE_OK) return result;
    log.held_at_ = offset;
  }
  log.held_.append(static_cast<const char*>(bytes), size);  // a page has at most 64 KiB, so there is room
  return SQLITE_OK;
}

int GatheredLog::flush() {
  if (held_.empty()) return SQLITE_OK;
  const int result = direct_->xWrite(file_, held_.data(), static_cast<int>(held_.size()), held_at_);
  held_at_ += std::ssize(held_);
  held_.clear();
  return result;
}

}  // namespace ebb::db
