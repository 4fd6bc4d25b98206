#include "http/client.hpp"

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

#include "ebb/error.hpp"
#include "http/transfer.hpp"

namespace ebb::http {

/// Idle transfers, each with the connection that it last used.
class TransferPool {
 public:
  std::unique_ptr<Transfer> take(const std::string& origin) {
    {
      const std::lock_guard lock{mutex_};
      if (const auto found = std::ranges::find(idle_, origin, &Idle::origin); found != idle_.end()) {
        std::unique_ptr<Transfer> transfer = std::move(found->transfer);
        idle_.erase(found);
        return transfer;
      }
    }
    return Transfer::create();
  }

  void give_back(std::string origin, std::unique_ptr<Transfer> transfer) {
    std::unique_ptr<Transfer> evicted;  // closed after the lock is released
    const std::lock_guard lock{mutex_};
    idle_.push_front({std::move(origin), std::move(transfer)});
    if (idle_.size() <= kMaxIdle) return;
    evicted = std::move(idle_.back().transfer);
    idle_.pop_back();
  }

  void clear() {
    const std::lock_guard lock{mutex_};
    idle_.clear();
  }

 private:
  static constexpr std::size_t kMaxIdle = 128;
  struct Idle {
    std::string origin;
    std::unique_ptr<Transfer> transfer;
  };

  std::mutex mutex_;
  std::list<Idle> idle_;  // the most recently used first
};

ClientResponse::ClientResponse(std::unique_ptr<Transfer> transfer, std::weak_ptr<TransferPool> pool,
                               std::string origin)
    : transfer_{std::move(transfer)},
      pool_{std::move(pool)},
      origin_{std::move(origin)},
      status_{transfer_->progress().status},
      headers_{std::move(transfer_->progress().headers)} {}

ClientResponse::ClientResponse(ClientResponse&&) noexcept = default;
ClientResponse& ClientResponse::operator=(ClientResponse&&) noexcept = default;
ClientResponse::~ClientResponse() = default;

std::optional<std::string> ClientResponse::read_piece(io::Deadline deadline,
                                                      const CancellationToken& cancellation) {
  while (transfer_) {
    if (std::string piece = take_received(); !piece.empty()) return piece;
    if (transfer_) transfer_->advance(deadline, cancellation);
  }
  return std::nullopt;
}

std::string ClientResponse::read_body(io::Deadline deadline, const CancellationToken& cancellation) {
  if (!transfer_) return {};
  while (!transfer_->progress().complete) transfer_->advance(deadline, cancellation);
  return take_received();
}

std::string ClientResponse::take_received() {
  std::string received = std::exchange(transfer_->progress().body, {});
  if (transfer_->progress().complete) {
    if (const auto pool = pool_.lock()) pool->give_back(std::move(origin_), std::move(transfer_));
    transfer_.reset();
  }
  return received;
}

Client::Client() : pool_{std::make_shared<TransferPool>()} {}

void Client::close_idle() { pool_->clear(); }

ClientResponse Client::send(ClientRequest request, io::Deadline deadline,
                            const CancellationToken& cancellation) {
  if (!is_token(request.method)) {
    throw Error{"ERR_HTTP_METHOD_INVALID", to_json(request.method) + " is not an HTTP method, such as GET."};
  }
  if (request.method == "HEAD" && (request.body || request.next_piece)) {
    throw Error{"ERR_HTTP_METHOD_INVALID", "A HEAD request cannot have a body."};
  }
  cancellation.throw_if_cancelled();
  std::string origin = request.url.origin();
  std::unique_ptr<Transfer> transfer = pool_->take(origin);
  transfer->start(std::move(request));
  while (!transfer->progress().has_head) transfer->advance(deadline, cancellation);
  return {std::move(transfer), pool_, std::move(origin)};
}

}  // namespace ebb::http
