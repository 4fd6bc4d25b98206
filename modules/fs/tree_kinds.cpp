// The kinds that work on directories and whole trees.
#include <algorithm>
#include <mutex>

#include "ebb/text.hpp"
#include "modules/fs/change.hpp"
#include "modules/fs/controllers.hpp"
#include "modules/fs/open_file.hpp"
#include "modules/fs/sha256.hpp"
#include "modules/fs/walk.hpp"

namespace ebb::modules::fs {
namespace {

List list_or_empty(const Value& value) { return value.is_null() ? List{} : value.as_list(); }

std::string_view name_of(Entry::Type type) {
  if (type == Entry::Type::File) return "file";
  return type == Entry::Type::Directory ? "directory" : "other";
}

class DirectoryListing final : public Operation {
 public:
  using Operation::Operation;

 private:
  Value perform(const Value& inputs) const override {
    const Location root = cwd_.locate(inputs["path"]);
    List entries;
    for (const Entry& entry : entries_of(root, {.recursive = inputs["recursive"] == true})) {
      throw_if_cancelled();
      const Location location = root.child(entry.path);
      entries.push_back(Map{{"name", repair_utf8(location.path.filename().native())},
                            {"path", cwd_.relative(location)},
                            {"type", name_of(entry.type)},
                            {"size", entry.size}});
    }
    return Map{{"entries", std::move(entries)}};
  }
};

class DirectoryCreation final : public Operation {
 public:
  using Operation::Operation;

 private:
  Value perform(const Value& inputs) const override {
    const Location directory = cwd_.locate(inputs["path"]);
    bool created = true;
    Change::attempt([&](Change& change) {
      if (inputs["createParents"] == true) {
        created = change.make_directories(directory);
      } else {
        change.make_directory(directory);
      }
    });
    if (created) log_.debug("created a directory", {{"file.path", directory.written}});
    return Map{{"created", created}};
  }
};

class FileRemoval final : public Operation {
 public:
  using Operation::Operation;

 private:
  Value perform(const Value& inputs) const override {
    const Location target = cwd_.locate(inputs["path"]);
    Change::attempt([&](Change& change) {
      const bool removed =
          inputs["recursive"] == true ? change.remove_tree(target) : change.remove_file(target);
      if (!removed) throw target.system_error("remove", ENOENT);
    });
    log_.info("removed a path", {{"file.path", target.written}});
    return Map{{"removed", true}};
  }
};

std::string sha256_of(const Location& file) {
  const std::lock_guard turn{turn_at(file)};
  return Sha256{}.add(open_to_read(file)).hex();
}

class TreeSnapshot final : public Operation {
 public:
  using Operation::Operation;

 private:
  Value perform(const Value& inputs) const override {
    const Location root = cwd_.locate(inputs["path"]);
    Walk walk{.recursive = true};
    for (const Value& name : list_or_empty(inputs["exclude"])) walk.excluded.emplace(name.as_string());
    std::vector<Entry> entries = entries_of(root, walk);
    std::ranges::sort(entries, {}, &Entry::path);
    List files;
    for (const Entry& entry : entries) {
      throw_if_cancelled();
      if (entry.type != Entry::Type::File) continue;
      const Location file = root.child(entry.path);
      files.push_back(Map{{"path", cwd_.relative(file)}, {"hash", sha256_of(file)}});
    }
    return Map{{"files", std::move(files)}};
  }
};

class TreeSync final : public Operation {
 public:
  using Operation::Operation;

 private:
  struct Write {
    Location file;
    std::string bytes;
  };

  Value perform(const Value& inputs) const override {
    // All is read first, so that a bad item changes nothing.
    std::vector<Write> writes;
    for (const Value& item : list_or_empty(inputs["write"])) {
      const Location file = cwd_.locate(item["path"]);
      writes.push_back({file, content_of(item, file)});
    }
    std::vector<Location> deletions;
    for (const Value& path : list_or_empty(inputs["delete"])) deletions.push_back(cwd_.locate(path));

    Change::attempt([&](Change& change) {
      for (const Write& each : writes) write(change, each);
      for (const Location& target : deletions) {
        change.remove_tree(target);
        log_.debug("removed a path", {{"file.path", target.written}});
      }
    });
    if (!deletions.empty()) log_.info("removed paths", {{"file.count", deletions.size()}});
    return Map{{"written", writes.size()}, {"deleted", deletions.size()}};
  }

  void write(Change& change, const Write& wanted) const {
    const std::lock_guard turn{turn_at(wanted.file)};
    change.make_directories(wanted.file.parent());
    change.write_file(wanted.file, wanted.bytes);
    log_.debug("wrote a file", {{"file.path", wanted.file.written}, {"file.size", wanted.bytes.size()}});
  }
};

}  // namespace

void install_tree_kinds(Registry& registry) {
  registry.add_controller<DirectoryListing>("fs/DirectoryListing");
  registry.add_controller<DirectoryCreation>("fs/DirectoryCreation");
  registry.add_controller<FileRemoval>("fs/FileRemoval");
  registry.add_controller<TreeSnapshot>("fs/TreeSnapshot");
  registry.add_controller<TreeSync>("fs/TreeSync");
}

}  // namespace ebb::modules::fs
