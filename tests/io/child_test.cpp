#include "io/child.hpp"

#include <array>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ebb/error.hpp"

namespace ebb::io {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

Command script(const std::string& text, std::vector<int> descriptors = {}) {
  return {"/bin/sh", {"-c", text}, {{"PATH", "/usr/bin:/bin"}}, {}, std::move(descriptors)};
}

/// It returns only when every process that holds the pipe has ended.
std::string read_to_end(Pipe& pipe) {
  pipe.write = {};
  std::string text;
  std::array<char, 256> buffer{};
  for (ssize_t count = 0; (count = read(pipe.read.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), count);
  }
  return text;
}

std::string output_of(Command command) {
  Pipe output = make_pipe();
  command.descriptors = {-1, output.write.get()};
  const Child child{command};
  return read_to_end(output);
}

TEST(Child, TellsHowItEnded) {
  Child exits{script("exit 3")};
  EXPECT_EQ(exits.wait()->describe(), "exited with 3");
  exits.kill();
  EXPECT_EQ(exits.wait()->code, 3);

  Child sleeps{script("sleep 1000")};
  EXPECT_FALSE(sleeps.wait(Clock::now()));
  const CancellationSource source;
  source.cancel();
  EXPECT_THROW(sleeps.wait(kNoDeadline, source.token()), Error);
  sleeps.kill();
  EXPECT_EQ(sleeps.wait()->describe(), "was killed by SIGKILL");
}

TEST(Child, GetsOnlyWhatItIsGiven) {
  const Descriptor inheritable{fcntl(STDERR_FILENO, F_DUPFD, 50)};
  EXPECT_EQ(output_of({"/bin/ls", {"/proc/self/fd"}, {}}), "0\n1\n2\n3\n");  // 3 is the listing's own
  EXPECT_EQ(output_of({"/usr/bin/env", {}, {{"A", "b c"}}}), "A=b c\n");
  EXPECT_EQ(output_of({"/bin/pwd", {}, {}, "/proc"}), "/proc\n");

  Pipe fourth = make_pipe();
  const Child child{script("echo hello >&3", {-1, -1, -1, fourth.write.get()})};
  EXPECT_EQ(read_to_end(fourth), "hello\n");
}

TEST(Child, StartsWithDefaultSignals) {
  const auto previous = std::signal(SIGPIPE, SIG_IGN);
  Child child{script("kill -PIPE $$")};
  std::signal(SIGPIPE, previous);
  EXPECT_EQ(child.wait()->signal, SIGPIPE);
  EXPECT_THAT(output_of({"/bin/cat", {"/proc/self/status"}, {}}), HasSubstr("SigBlk:\t0000000000000000"));
}

TEST(Child, NamesWhatCannotStartButNoArgument) {
  EXPECT_THAT(
      [] { Child({"/no/such", {"hunter2"}, {}}); },
      ThrowsMessage<Error>(AllOf(HasSubstr("/no/such"), HasSubstr("ENOENT"), Not(HasSubstr("hunter2")))));
  EXPECT_THAT([] { Child({"/bin/echo", {std::string{"a\0b", 3}}, {}}); },
              ThrowsMessage<Error>(HasSubstr("NUL")));
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
}

TEST(Child, ItsGroupEndsWithIt) {
  Pipe output = make_pipe();
  Child{script("sleep 1000 & echo started", {-1, output.write.get()})}.wait();
  EXPECT_EQ(read_to_end(output), "started\n");
}

TEST(Child, ItsGroupEndsWhenWeAreKilled) {
  Pipe output = make_pipe();
  const int parent = fork();
  if (parent == 0) {
    Child{script("sleep 1000 & echo started; kill -KILL $PPID; wait", {-1, output.write.get()})}.wait();
    _exit(0);
  }
  EXPECT_EQ(read_to_end(output), "started\n");
  int status = 0;
  waitpid(parent, &status, 0);
  EXPECT_EQ(WTERMSIG(status), SIGKILL);
}

TEST(FindProgram, TakesTheFirstExecutableFile) {
  EXPECT_EQ(find_program("sh", "/no/such:/bin:/usr/bin"), "/bin/sh");
  EXPECT_EQ(find_program("/bin/sh", ""), "/bin/sh");
  EXPECT_EQ(find_program("passwd", "/etc"), std::nullopt);
  EXPECT_EQ(find_program("bin", "/usr"), std::nullopt);
  EXPECT_EQ(find_program("./sh", "/bin"), std::nullopt);
}

}  // namespace
}  // namespace ebb::io
