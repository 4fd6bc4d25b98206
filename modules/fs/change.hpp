// All that alters the disk, and so knows whether a failure has left it as it was. Every call blocks.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "modules/fs/location.hpp"
#include "modules/fs/place.hpp"

namespace ebb::modules::fs {

struct Permissions {
  mode_t mode = 0;
  uid_t owner = 0;
  gid_t group = 0;
};

class Change {
 public:
  /// Runs `body` as one attempt, whose failure leaves doubt only if something was altered before it.
  /// Inside an action all is synced, lest a receipt outlast its change in a power cut.
  static void attempt(const std::function<void(Change&)>& body);

  /// In place, so that the file keeps its links, owner and mode.
  void write_file(const Location& file, std::string_view bytes);
  void make_directory(const Location& directory);
  /// With its ancestors. False if it was there already.
  bool make_directories(const Location& directory);
  /// These follow no link. They give false if nothing was there.
  bool remove_file(const Location& file);
  bool remove_tree(const Location& root);

  /// At once: a reader finds what was there, or the whole new file.
  void replace_file(const Place& place, std::string_view bytes, const Permissions& permissions);
  void make_directory(const Place& place, const Permissions& permissions);
  /// Replaces nothing.
  void move(const Place& from, const Place& to);
  /// A directory must be empty. There need be nothing there.
  void remove(const Place& place);

 private:
  Change() = default;

  bool try_make_directory(const Location& directory);
  /// `name` is as unlinkat() takes it.
  bool remove_tree_at(int parent, const std::string& name, const Location& root);
  void empty_directory_at(int parent, const std::string& name, const Location& root);
  void note_altered_entry(const Location& entry);
  void sync_directories() const;

  bool must_sync_ = InvokeContext::current().inside_change();
  bool has_altered_ = false;
  std::map<std::string, Location> unsynced_directories_;
};

}  // namespace ebb::modules::fs
