// What the kinds of this module share.
#pragma once

#include <string>

#include "ebb/controller.hpp"
#include "modules/fs/location.hpp"

namespace ebb::modules::fs {

/// A kind whose whole call runs off the loop.
class Operation : public Controller {
 public:
  explicit Operation(ResourceContext& ctx) : cwd_{ctx.config()}, log_{ctx.log()} {}

  Value invoke(ResourceContext&, const Value& inputs) final {
    Value result;
    run_blocking([&] { result = perform(inputs); });
    return result;
  }

 protected:
  virtual Value perform(const Value& inputs) const = 0;

  WorkingDirectory cwd_;
  const Logger& log_;
};

/// The bytes that `content` and `encoding` of `write` stand for. Throws ERR_INVALID_INPUT for bad base64.
std::string content_of(const Value& write, const Location& file);

void install_file_kinds(Registry& registry);
void install_tree_kinds(Registry& registry);
void install_undo_kinds(Registry& registry);

}  // namespace ebb::modules::fs
