// The controller of Reference.
#pragma once

#include <string>

#include "modules/http-server/site.hpp"

namespace ebb::modules::http_server {

class Reference final : public Controller, public Mount {
 public:
  explicit Reference(ResourceContext& ctx);
  void attach(MountPoint& point) const override;

 private:
  std::string title_;
  std::string theme_;
};

}  // namespace ebb::modules::http_server
