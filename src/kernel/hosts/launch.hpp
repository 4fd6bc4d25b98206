// How a host is started. A host is a process that runs controllers: see docs/host-protocol.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/child.hpp"

namespace ebb::kernel::hosts {

struct Launch {
  /// For messages: "the host of pool.mjs".
  std::string name;
  std::string program;
  std::vector<std::string> arguments{};
  std::string standard_input{};
  /// What it is to load. Empty if it needs nothing.
  std::string file{};
  /// It keeps nothing that Ebb needs, so another may take its place at any time.
  bool is_replaceable = false;
};

/// A program that hosts the code of one language.
struct Interpreter {
  std::string_view language;
  std::string_view program;
  /// The environment variable that names another program.
  std::string_view variable;
  /// How to get it.
  std::string_view installation;
  /// It is one of ours, and is first looked for in the folder of the running program.
  bool comes_with_ebb = false;
  /// The text of the host, for a program that runs its standard input when given `-` after any `option`.
  std::string (*host_text)() = nullptr;
  std::string_view option{};

  /// For the scripts of an application. Throws ERR_RUNTIME_MISSING, with the way out.
  Launch launch(const io::Environment& environment) const;
  /// Throws as launch() does.
  std::string locate(const io::Environment& environment) const;
};

extern const Interpreter kNode;
extern const Interpreter kPython;

}  // namespace ebb::kernel::hosts
