// An agent's tools, from all its providers, under the names that its model knows them by.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ebb/controller.hpp"
#include "ebb/work.hpp"

namespace ebb::modules::ai {

class Toolbox {
 public:
  /// An entry of `toolProviders`.
  struct Source {
    Ref provider;
    std::string prefix;
    /// Lists, or null.
    Value include;
    Value exclude;
  };

  /// Asks each provider for its tools. Throws ERR_AGENT_TOOL_COLLISION.
  explicit Toolbox(const std::vector<Source>& sources);

  /// For the model.
  const List& listing() const { return listing_; }
  /// Gives text, or a list of content parts. Throws ERR_AGENT_UNKNOWN_TOOL, and what the tool throws.
  Value call(std::string_view name, const Value& arguments) const;
  /// What does that tool's work, as a journal names it. Empty if there is no such tool.
  std::string callee_of(std::string_view name) const;

 private:
  struct Tool {
    Ref provider;
    /// Without the prefix.
    std::string name;
  };

  void add(const Source& source, const Value& listed);

  List listing_;
  std::map<std::string, Tool, std::less<>> tools_;
};

/// Makes a Toolbox when it is first needed, so that an application can start while a server is away.
class LazyToolbox {
 public:
  explicit LazyToolbox(const Config& providers);
  /// After a failure, the next call tries again.
  const Toolbox& get();

 private:
  std::vector<Toolbox::Source> sources_;
  Mutex mutex_;
  std::optional<Toolbox> toolbox_;
};

}  // namespace ebb::modules::ai
