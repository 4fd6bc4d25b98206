#include "http/transfer_group.hpp"

#include <array>
#include <span>
#include <utility>

#include <sys/epoll.h>
#include <sys/timerfd.h>

namespace ebb::http {

TransferGroup::TransferGroup()
    : epoll_{io::check_system_call(epoll_create1(EPOLL_CLOEXEC), "epoll_create1")},
      timer_{io::check_system_call(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create")},
      multi_{curl().multi_init(), curl().multi_cleanup} {
  // Edge-triggered, so each expiry is an event and the timer never needs reading.
  if (!multi_ || !watch(timer_.get(), EPOLLIN | EPOLLET)) throw std::bad_alloc{};
  curl().multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, kMostMembers);
  curl().multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, on_socket);
  curl().multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
  curl().multi_setopt(multi_.get(), CURLMOPT_TIMERFUNCTION, on_timer);
  curl().multi_setopt(multi_.get(), CURLMOPT_TIMERDATA, this);
}

void TransferGroup::add(CURL* handle, Member& member) {
  curl().easy_setopt(handle, CURLOPT_PRIVATE, &member);
  if (curl().multi_add_handle(multi_.get(), handle) != CURLM_OK) throw std::bad_alloc{};
}

void TransferGroup::remove(CURL* handle) { curl().multi_remove_handle(multi_.get(), handle); }

bool TransferGroup::wait(Lock& lock, Member& member, io::Deadline deadline,
                         const CancellationToken& cancellation) {
  const auto leave = [&] {
    std::erase(waiting_, &member);
    if (!has_driver_ && !waiting_.empty()) waiting_.back()->wake_up_.wake_one();
  };
  waiting_.push_back(&member);
  try {
    while (!member.has_news_ && io::Clock::now() < deadline) {
      cancellation.throw_if_cancelled();
      if (has_driver_) {
        member.wake_up_.wait(lock, deadline, cancellation);
      } else {
        drive(lock, deadline, cancellation);
      }
    }
  } catch (...) {
    leave();
    throw;
  }
  leave();
  return std::exchange(member.has_news_, false);
}

void TransferGroup::drive(Lock& lock, io::Deadline deadline, const CancellationToken& cancellation) {
  has_driver_ = true;
  lock.unlock();
  std::exception_ptr failure;
  try {
    io::wait_ready(epoll_.get(), io::Interest::Read, deadline, cancellation);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  has_driver_ = false;
  if (failure) std::rethrow_exception(failure);
  serve_ready_descriptors();
}

void TransferGroup::serve_ready_descriptors() {
  std::array<epoll_event, kMostMembers> events;
  const int count = std::max(0, epoll_wait(epoll_.get(), events.data(), events.size(), 0));
  int unused = 0;
  for (const epoll_event& event : std::span{events}.first(count)) {
    // libcurl is left to test the socket: an earlier action may have closed it, and reused its number.
    const int fd = event.data.fd;
    curl().multi_socket_action(multi_.get(), fd == timer_.get() ? CURL_SOCKET_TIMEOUT : fd, 0, &unused);
  }
  while (const CURLMsg* done = curl().multi_info_read(multi_.get(), &unused)) {
    end(done->easy_handle, done->data.result);
  }
}

bool TransferGroup::watch(int fd, std::uint32_t events) {
  epoll_event event{.events = events, .data = {.fd = fd}};
  return epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event) == 0 ||
         epoll_ctl(epoll_.get(), EPOLL_CTL_MOD, fd, &event) == 0;
}

void TransferGroup::end(CURL* handle, CURLcode result) {
  void* member = nullptr;
  curl().easy_getinfo(handle, CURLINFO_PRIVATE, &member);
  if (member) static_cast<Member*>(member)->on_end(result);  // libcurl has handles of its own
}

int TransferGroup::on_socket(CURL* handle, curl_socket_t fd, int interest, void* data, void*) {
  auto& self = *static_cast<TransferGroup*>(data);
  std::uint32_t events = 0;
  if (interest & CURL_POLL_IN) events |= EPOLLIN;
  if (interest & CURL_POLL_OUT) events |= EPOLLOUT;
  if (events == 0) {
    epoll_ctl(self.epoll_.get(), EPOLL_CTL_DEL, fd, nullptr);
  } else if (!self.watch(fd, events)) {
    end(handle, CURLE_OUT_OF_MEMORY);  // returning an error would abort every member
  }
  return 0;
}

int TransferGroup::on_timer(CURLM*, long milliseconds, void* data) {
  itimerspec setting{};  // all zero stops the timer, so "at once" is a nanosecond
  if (milliseconds >= 0) {
    setting.it_value = {.tv_sec = milliseconds / 1000, .tv_nsec = milliseconds % 1000 * 1'000'000 + 1};
  }
  return timerfd_settime(static_cast<TransferGroup*>(data)->timer_.get(), 0, &setting, nullptr);
}

}  // namespace ebb::http
