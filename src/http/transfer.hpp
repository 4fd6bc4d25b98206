// One request at a time over one kept-alive connection. Its .cpp file is the only one that uses libcurl.
#pragma once

#include <memory>
#include <string>

#include "http/client.hpp"

namespace ebb::http {

/// Whoever wants the response drives the transfer, so it belongs to no loop and never reads ahead.
class Transfer {
 public:
  struct Progress {
    int status = 0;
    Headers headers;
    bool has_head = false;
    /// What has come of the body. The caller takes from it.
    std::string body;
    bool complete = false;
  };

  static std::unique_ptr<Transfer> create();
  virtual ~Transfer() = default;

  /// The previous request, if there was one, must be complete.
  virtual void start(ClientRequest request) = 0;
  /// Waits until some progress can be made, and makes it. Throws what http/client.hpp lists.
  virtual void advance(io::Deadline deadline, const CancellationToken& cancellation) = 0;
  Progress& progress() { return progress_; }

 protected:
  Progress progress_;
};

}  // namespace ebb::http
