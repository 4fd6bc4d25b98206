// The model of a resource, with the instructions and options that the resource gives it.
#pragma once

#include <cstdint>
#include <string_view>

#include "ebb/controller.hpp"

namespace ebb::modules::ai {

struct Usage {
  /// `usage` must have passed a Model's check.
  void add(const Value& usage);
  /// As a model gives it.
  Map tokens() const;
  /// With the `unit` and `total` that a picture's usage has too.
  Map billed() const;

  std::int64_t prompt_tokens = 0;
  std::int64_t completion_tokens = 0;
  std::int64_t total_tokens = 0;
};

struct Request {
  List messages;
  Map options;
  List tools{};
};

/// The resource's own options, each replaced by the call's of that name.
Map merge_options(const Value& own, const Value& of_call);

class Model {
 public:
  explicit Model(const ResourceContext& ctx);

  /// Throws ERR_INVALID_INPUT.
  Request request_for(const Value& inputs) const;

  /// `{text, usage, finishReason, toolCalls?}`. Throws ERR_CONTRACT_VIOLATION for any other answer.
  Value ask(const Request& request) const;
  /// The same answer as a stream of parts, whose last is `finish` or `error`. It may outlive this.
  Value stream(const Request& request) const;

  /// Prompts and answers are never logged.
  static void log_usage(const Logger& log, const Usage& usage, const Value& finish_reason, Map more = {});

 private:
  Value open_stream(const Request& request) const;

  std::string owner_;
  Ref model_;
  Value system_;
  Value options_;
};

}  // namespace ebb::modules::ai
