// Files, and places in them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ebb::manifest {

struct Module;

struct SourceFile {
  /// As messages show it: relative if the entry's path was. A built-in module's is `ebb:NAME`.
  std::string path;
  /// Without a byte order mark, and with LF line ends.
  std::string text;
  /// The module that the file belongs to. Null if the file could not be read as one.
  const Module* module = nullptr;
  /// It stands for stored data, which has no lines of its own: each line of `text` is the path of one node.
  bool lists_paths = false;
};

/// A part of a file. Valid as long as the Graph that it came from.
struct Position {
  const SourceFile* file = nullptr;
  /// In bytes of `file->text`.
  std::uint32_t offset = 0;
  std::uint32_t length = 0;
  /// From 1. Zero stands for the file as a whole.
  std::uint32_t line = 0;

  /// From 1, in characters.
  std::uint32_t column() const;
  /// The whole of the line that the position starts on.
  std::string_view line_text() const;
  /// `path:line:column`, or the file's path and the node's if the file lists paths.
  std::string to_string() const;
};

}  // namespace ebb::manifest
