// Transfers that share one libcurl multi handle, with its connections and its few descriptors.
// Only this folder's sources include this file.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "ebb/cancellation.hpp"
#include "http/libcurl.hpp"
#include "io/descriptor.hpp"
#include "io/sync.hpp"

namespace ebb::http {

/// It has no thread or fiber of its own. One of the members that wait drives them all, and passes that on
/// when it has news itself. So a member's callbacks run on any thread, under the lock, and must not wait.
class TransferGroup {
 public:
  /// libcurl walks all of a handle's connections for each request, so a group stays small.
  static constexpr long kMostMembers = 128;
  using Lock = std::unique_lock<std::mutex>;

  class Member {
   protected:
    ~Member() = default;
    /// Ends the member's wait, or its next one.
    void announce() {
      has_news_ = true;
      wake_up_.wake_one();
    }

   private:
    friend TransferGroup;
    virtual void on_end(CURLcode result) = 0;

    bool has_news_ = false;
    io::WaitQueue wake_up_;
  };

  /// Throws std::system_error.
  TransferGroup();

  /// Held for each call below, and for each use of a member's handle.
  Lock lock() { return Lock{mutex_}; }
  void add(CURL* handle, Member& member);
  /// Stops the transfer, if it was added. None of its callbacks runs afterwards.
  void remove(CURL* handle);
  /// Releases the lock until the member has news. False if the deadline came first.
  bool wait(Lock& lock, Member& member, io::Deadline deadline, const CancellationToken& cancellation);

 private:
  void drive(Lock& lock, io::Deadline deadline, const CancellationToken& cancellation);
  void serve_ready_descriptors();
  bool watch(int fd, std::uint32_t events);
  static void end(CURL* handle, CURLcode result);
  static int on_socket(CURL* handle, curl_socket_t fd, int interest, void* data, void*);
  static int on_timer(CURLM*, long milliseconds, void* data);

  std::mutex mutex_;
  bool has_driver_ = false;
  std::vector<Member*> waiting_;
  io::Descriptor epoll_;
  io::Descriptor timer_;
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_;
};

}  // namespace ebb::http
