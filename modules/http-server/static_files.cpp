#include "modules/http-server/static_files.hpp"

#include <algorithm>

#include <fcntl.h>
#include <fmt/format.h>

#include "io/fiber.hpp"
#include "modules/http-server/file_response.hpp"

namespace ebb::modules::http_server {
namespace {

namespace fs = std::filesystem;

bool is_hidden(const fs::path& part) { return part.native().starts_with('.') && part != ".well-known"; }

/// The regular file at `path`, if it lies under `root` once every link is followed.
std::optional<OpenFile> open_beneath(const fs::path& root, const std::string& path) {
  std::error_code failure;
  // Resolved each time, because a deployment may point the root at a new folder.
  const fs::path real_root = fs::canonical(root, failure);
  if (failure) return std::nullopt;
  const fs::path real_path = fs::canonical(real_root.native() + '/' + path, failure);
  if (failure) return std::nullopt;
  // A way out of the root starts with "..", which counts as hidden.
  if (std::ranges::any_of(real_path.lexically_relative(real_root), is_hidden)) return std::nullopt;

  OpenFile file{
      .descriptor = io::Descriptor{open(real_path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)},
      .name = path};
  const bool is_regular = fstat(file.descriptor.get(), &file.status) == 0 && S_ISREG(file.status.st_mode);
  return is_regular ? std::optional{std::move(file)} : std::nullopt;
}

}  // namespace

StaticFiles::StaticFiles(ResourceContext& ctx)
    : root_{ctx.resolve_path(ctx.config()["root"].text())},
      index_{ctx.config()["index"].text()},
      falls_back_to_index_{ctx.config()["spaFallback"].flag()} {
  const Config& config = ctx.config();
  if (config["maxAge"]) {
    freshness_ = fmt::format("max-age={}{}", config["maxAge"].integer(),
                             config["immutable"].flag() ? ", immutable" : "");
  }
  if (std::error_code failure; !fs::is_directory(root_, failure)) {
    ctx.log().warn("The root is not a folder, so nothing will be found in it", {{"root", root_.native()}});
  }
}

void StaticFiles::attach(MountPoint& point) const {
  point.add("GET", point.prefix() + "/*",
            [this](Visit& visit) { serve(visit, std::string{visit.parameters.find("*")->as_string()}); });
  if (falls_back_to_index_ && !point.prefix().empty()) {
    point.add("GET", point.prefix(), [this](Visit& visit) { serve(visit, ""); });
  }
}

void StaticFiles::serve(Visit& visit, std::string path) const {
  if (path.find('\0') != std::string::npos) throw http::Refusal{400, "Bad Request"};
  if (std::ranges::count(http::split_list(path, '/'), "..") > 0) throw http::Refusal{403, "Forbidden"};
  if (path.empty() || path.ends_with('/')) path += index_;

  std::optional<OpenFile> file;
  bool fell_back = false;
  io::run_blocking([&] {
    file = open_beneath(root_, path);
    fell_back = !file && falls_back_to_index_;
    if (fell_back) file = open_beneath(root_, index_);
  });
  if (file) {
    const std::string audience = visit.caller ? "private, " : "public, ";
    send_file(visit, *file, fell_back || freshness_.empty() ? "" : audience + freshness_);
  } else {
    visit.site().answer_not_found(visit);
  }
}

}  // namespace ebb::modules::http_server
