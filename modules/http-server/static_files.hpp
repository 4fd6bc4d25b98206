// The controller of Static. No path, link or escape leads out of its root, and hidden files are not served.
#pragma once

#include <filesystem>
#include <string>

#include "modules/http-server/site.hpp"

namespace ebb::modules::http_server {

class StaticFiles final : public Controller, public Mount {
 public:
  explicit StaticFiles(ResourceContext& ctx);
  void attach(MountPoint& point) const override;

 private:
  void serve(Visit& visit, std::string path) const;

  std::filesystem::path root_;
  std::string index_;
  bool falls_back_to_index_;
  /// Cache-Control after its `public` or `private`. Empty without `maxAge`.
  std::string freshness_;
};

}  // namespace ebb::modules::http_server
