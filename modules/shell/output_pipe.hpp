// A command's standard output or error, read as text.
#pragma once

#include <string>

#include "io/child.hpp"

namespace ebb::modules::shell {

class OutputPipe {
 public:
  OutputPipe();

  /// For the child. Close ours once that has its copy.
  int write_end() const { return pipe_.write.get(); }
  void close_write_end() { pipe_.write = {}; }
  int read_end() const { return pipe_.read.get(); }

  /// All that the pipe holds now, which may be nothing. It is valid UTF-8, and splits no character.
  std::string read_text();
  bool has_ended() const { return has_ended_; }
  void stop_reading() { has_ended_ = true; }
  /// False once no process can write to it any more. Any thread may ask.
  bool has_writer() const;

 private:
  io::Pipe pipe_ = io::make_pipe();
  /// The start of a character whose rest is still to come.
  std::string unfinished_;
  bool has_ended_ = false;
};

}  // namespace ebb::modules::shell
