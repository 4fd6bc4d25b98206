// A server's standard error, as records of the log. For the fibers of one loop.
#pragma once

#include <deque>
#include <string>

#include "ebb/log.hpp"
#include "io/child.hpp"
#include "rpc/lines.hpp"

namespace ebb::modules::mcp_client {

class ErrorOutput {
 public:
  explicit ErrorOutput(Logger log);
  ~ErrorOutput() { finish(); }

  /// One server after another may have it.
  int childs_end() const { return pipe_.write.get(); }
  /// Call it once the last server has gone. Returns the last few lines.
  std::string finish();

 private:
  void read_to_the_end();
  void take_line(std::string_view bytes);

  Logger log_;
  io::Pipe pipe_ = io::make_pipe();
  rpc::Lines lines_;
  std::deque<std::string> last_lines_;
  CancellationSource finishing_;
  io::Task reader_;
};

}  // namespace ebb::modules::mcp_client
