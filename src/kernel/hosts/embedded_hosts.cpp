// The JavaScript and Python hosts are the SDKs' own files, built in, so that a user installs nothing.
#include <fmt/core.h>

#include "ebb/value.hpp"
#include "kernel/hosts/launch.hpp"

namespace ebb::kernel::hosts {
namespace {

using Files = std::initializer_list<std::pair<std::string_view, std::string_view>>;

/// The bootstrap, and a call of its `start` with each file by its path under `folder`. Both languages read
/// JSON's strings as their own.
std::string host_from(Files files, std::string_view folder, std::string_view bootstrap) {
  Map sources;
  for (const auto& [path, text] : files) sources.set(path.substr(path.find(folder) + folder.size()), text);
  return fmt::format("{}\nstart({})\n", sources.find(bootstrap)->as_string(), to_json(sources));
}

std::string javascript_host() {
  const Files files{
#include "javascript_host.inc"
  };
  return host_from(files, "typescript/src/", "host/bootstrap.js");
}

std::string python_host() {
  const Files files{
#include "python_host.inc"
  };
  return host_from(files, "python/ebb/", "controller/_bootstrap.py");
}

}  // namespace

constinit const Interpreter kNode{.language = "JavaScript",
                                  .program = "node",
                                  .variable = "EBB_NODE",
                                  .installation = "install Node.js 20 or later",
                                  .host_text = javascript_host};

constinit const Interpreter kPython{.language = "Python",
                                    .program = "python3",
                                    .variable = "EBB_PYTHON",
                                    .installation = "install Python 3",
                                    .host_text = python_host,
                                    .option = "-u"};  // so that what it prints is not held back

}  // namespace ebb::kernel::hosts
