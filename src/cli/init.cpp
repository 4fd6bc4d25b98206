#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "ebb/error.hpp"

namespace ebb::cli {
namespace {

void write_new_file(const std::filesystem::path& path, std::string_view text) {
  std::FILE* file = std::fopen(path.c_str(), "wx");
  if (!file) throw std::system_error{errno, std::generic_category()};
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (std::fclose(file) == 0 && written) return;
  const int cause = errno;
  std::filesystem::remove(path);
  throw std::system_error{cause, std::generic_category()};
}

int write_starter(const std::filesystem::path& folder) {
  constexpr std::pair<std::string_view, std::string_view> kStarter[]{
#include "starter.inc"
  };
  const std::filesystem::path manifest = folder / "telo.yaml";
  try {
    std::filesystem::create_directories(folder);
    write_new_file(manifest, kStarter[0].second);
  } catch (const std::system_error& failure) {
    throw Error{"ERR_INIT_FAILED", fmt::format("{} cannot be made: {}. Name another folder.",
                                               manifest.string(), failure.code().message())};
  }
  fmt::print("Wrote {}. Start it in that folder with `ebb run .`, then POST {} to /orders on port 8080.\n",
             manifest.string(), R"({"order": "1", "to": "Lyon"})");
  return kDone;
}

}  // namespace

void add_init(Command& ebb) {
  auto folder = std::make_shared<std::string>();
  ebb.subcommand("init", "Write a small working saga")
      .required("DIR", *folder, "The folder for its telo.yaml. It is made if need be")
      .action([folder] { return write_starter(*folder); });
}

}  // namespace ebb::cli
