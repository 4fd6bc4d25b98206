#include "kernel/hosts/controller_file.hpp"

#include <algorithm>
#include <array>

#include <boost/url/parse_query.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "ebb/error.hpp"

namespace ebb::kernel::hosts {
namespace {

struct Format {
  std::string_view prefix;
  const Interpreter* interpreter;
};

constexpr std::array kFormats{Format{"pkg:telo/local/js", &kNode}, Format{"pkg:telo/local/python", &kPython},
                              Format{"pkg:telo/local/exec", nullptr}};

const Format* format_of(std::string_view url) {
  const auto* found = std::ranges::find(kFormats, url.substr(0, url.find_first_of("?#")), &Format::prefix);
  return found == kFormats.end() ? nullptr : found;
}

[[noreturn]] void refuse_controller(std::string problem) {
  throw Error{"ERR_CONTROLLER_NOT_FOUND", std::move(problem)};
}

// Boost 1.81 reads `qualifiers` up to a NUL, so a view would not do.
std::string path_in(std::string_view url, const std::string& qualifiers) {
  const auto parsed = boost::urls::parse_query(qualifiers);
  if (!parsed) refuse_controller(fmt::format("`{}` is not a URL; write a space as %20", url));
  std::string path;
  for (const auto& qualifier : *parsed) {
    const std::string key = qualifier.key.decode();
    if (key == "path") {
      path = qualifier.value.decode();
    } else if (key != "local_path" && key != "siblings") {  // these tell Telo how to build and publish it
      refuse_controller(fmt::format("`{}` has the qualifier `{}`, which Ebb does not implement", url, key));
    }
  }
  if (path.empty()) refuse_controller(fmt::format("`{}` names no file; add `?path=./FILE`", url));
  return path;
}

}  // namespace

bool names_controller_file(const manifest::Kind& kind) {
  return !kind.module->is_builtin() && std::ranges::any_of(kind.controllers, format_of);
}

ControllerFile ControllerFile::of(const manifest::Kind& kind) {
  const std::string_view url = *std::ranges::find_if(kind.controllers, format_of);
  const Format& format = *format_of(url);
  ControllerFile file{.interpreter = format.interpreter};
  std::string_view rest = url.substr(format.prefix.size());
  if (const std::size_t hash = rest.find('#'); hash != std::string_view::npos) {
    file.export_name = rest.substr(hash + 1);
    rest = rest.substr(0, hash);
  }
  if (rest.starts_with('?')) rest.remove_prefix(1);
  file.path = (kind.module->directory / path_in(url, std::string{rest})).lexically_normal();
  return file;
}

void ControllerFile::require_startable(const io::Environment& environment) const {
  if (std::error_code is_absent; !std::filesystem::is_regular_file(path, is_absent))
    refuse_controller(fmt::format("there is no file {}; build it, or correct `path`", path.string()));
  if (interpreter) {
    interpreter->locate(environment);
  } else if (access(path.c_str(), X_OK) != 0) {
    refuse_controller(fmt::format("{} may not be executed; run `chmod +x` on it", path.string()));
  }
}

Launch ControllerFile::launch(const io::Environment& environment) const {
  require_startable(environment);
  Launch launch = interpreter ? interpreter->launch(environment) : Launch{.program = path};
  launch.name = fmt::format("the host of {}", path.filename().string());
  launch.is_replaceable = false;
  if (interpreter) launch.file = path;
  return launch;
}

}  // namespace ebb::kernel::hosts
