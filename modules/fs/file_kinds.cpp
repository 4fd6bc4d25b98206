// The kinds that work on one file's content.
#include <cstring>
#include <mutex>

#include <fmt/format.h>

#include "ebb/text.hpp"
#include "modules/fs/change.hpp"
#include "modules/fs/controllers.hpp"
#include "modules/fs/open_file.hpp"

namespace ebb::modules::fs {
namespace {

class File final : public Operation {
 public:
  using Operation::Operation;

 private:
  Value perform(const Value& inputs) const override {
    const Location file = cwd_.locate(inputs["path"]);
    std::unique_lock turn{turn_at(file)};
    const std::string bytes = read_file(file);
    turn.unlock();
    return Map{{"content", inputs["encoding"] == "base64" ? encode_base64(bytes) : repair_utf8(bytes)},
               {"size", bytes.size()}};
  }
};

class FileWrite final : public Operation {
 public:
  using Operation::Operation;

 private:
  Value perform(const Value& inputs) const override {
    const Location file = cwd_.locate(inputs["path"]);
    const std::string bytes = content_of(inputs, file);
    const std::lock_guard turn{turn_at(file)};
    Change::attempt([&](Change& change) {
      if (inputs["createParents"] == true) change.make_directories(file.parent());
      change.write_file(file, bytes);
    });
    log_.debug("wrote a file", {{"file.path", file.written}, {"file.size", bytes.size()}});
    return Map{{"bytesWritten", bytes.size()}};
  }
};

/// Calls `take` with what precedes each occurrence of `wanted`, and returns what follows the last.
template <class Take>
std::string_view split_at(std::string_view bytes, std::string_view wanted, Take take) {
  // Unlike find(), memmem() takes linear time for any text.
  while (const void* found = memmem(bytes.data(), bytes.size(), wanted.data(), wanted.size())) {
    const std::string_view before = bytes.substr(0, static_cast<const char*>(found) - bytes.data());
    take(before);
    bytes.remove_prefix(before.size() + wanted.size());
  }
  return bytes;
}

Error no_match(const Location& file, std::string_view bytes, std::string_view wanted) {
  const auto has = [](std::string_view text, std::string_view part) { return text.find(part) != text.npos; };
  const bool line_ends_differ = has(bytes, "\r\n") && has(wanted, "\n") && !has(wanted, "\r\n");
  return file.error("ERR_EDIT_MISMATCH", "edit",
                    line_ends_differ ? "oldString not found: the file's lines end in CRLF, and its own do not"
                                     : "oldString not found",
                    Map{{"matches", 0}});
}

class FileEdit final : public Operation {
 public:
  using Operation::Operation;

 private:
  Value perform(const Value& inputs) const override {
    const Location file = cwd_.locate(inputs["path"]);
    const std::string_view old_text = inputs["oldString"].as_string();
    const std::string_view new_text = inputs["newString"].as_string();
    const std::lock_guard turn{turn_at(file)};
    const std::string bytes = read_file(file);

    std::size_t matches = 0;
    split_at(bytes, old_text, [&](std::string_view) { ++matches; });
    if (matches == 0) throw no_match(file, bytes, old_text);
    if (matches > 1 && inputs["replaceAll"] != true) {
      throw file.error("ERR_EDIT_MISMATCH", "edit",
                       fmt::format("oldString matches {} times; make it longer, or set replaceAll", matches),
                       Map{{"matches", matches}});
    }
    const std::size_t size = bytes.size() - matches * old_text.size() + matches * new_text.size();
    if (size > kMaxFileBytes) throw too_large(file, "edit");

    std::string edited;
    edited.reserve(size);
    const std::string_view rest =
        split_at(bytes, old_text, [&](std::string_view before) { edited.append(before).append(new_text); });
    edited += rest;
    Change::attempt([&](Change& change) { change.write_file(file, edited); });
    log_.debug("edited a file", {{"file.path", file.written}, {"file.size", size}});
    return Map{{"replacements", matches}};
  }
};

}  // namespace

void install_file_kinds(Registry& registry) {
  registry.add_controller<File>("fs/File");
  registry.add_controller<FileWrite>("fs/FileWrite");
  registry.add_controller<FileEdit>("fs/FileEdit");
}

}  // namespace ebb::modules::fs
