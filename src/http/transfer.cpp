#include "http/transfer.hpp"

#include <charconv>
#include <cstdlib>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "ebb/error.hpp"
#include "http/libcurl.hpp"
#include "io/descriptor.hpp"
#include "io/fiber.hpp"
#include "value/text.hpp"

namespace ebb::http {
namespace {

constexpr std::size_t kMaxResponseHeadBytes = std::size_t{256} * 1024;
// Shorter than servers keep a connection, so that a request seldom meets one that is closing.
constexpr long kMaxIdleSeconds = 4;

const char* code_for(CURLcode failure) {
  switch (failure) {
    case CURLE_COULDNT_RESOLVE_HOST:
      return "DNS_RESOLUTION_FAILED";
    case CURLE_OPERATION_TIMEDOUT:
      return "TIMEOUT";
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_PEER_FAILED_VERIFICATION:
      return "SSL_ERROR";
    default:
      return "CONNECTION_REFUSED";  // as in Telo, also for a connection that was lost
  }
}

class CurlTransfer final : public Transfer {
 public:
  CurlTransfer() {
    if (!multi_ || !easy_) throw std::bad_alloc{};
    curl().multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, on_socket);
    curl().multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
  }
  ~CurlTransfer() override { curl().multi_remove_handle(multi_.get(), easy_.get()); }

  void start(ClientRequest request) override {
    request_ = std::move(request);
    progress_ = {};
    attempt_ = {};
    curl().easy_reset(easy_.get());
    set_transport();
    set_callbacks();
    set_body();
    set_headers();
    curl().multi_add_handle(multi_.get(), easy_.get());
  }

  void advance(io::Deadline deadline, const CancellationToken& cancellation) override {
    if (attempt_.failure) std::rethrow_exception(attempt_.failure);
    std::vector<pollfd> sockets = sockets_;  // libcurl changes the list while it acts
    wait(sockets, deadline, cancellation);
    int running = 0;
    for (const pollfd& socket : sockets) {
      if (socket.revents != 0) curl().multi_socket_action(multi_.get(), socket.fd, 0, &running);
    }
    curl().multi_socket_action(multi_.get(), CURL_SOCKET_TIMEOUT, 0, &running);
    if (const CURLMsg* done = curl().multi_info_read(multi_.get(), &running)) finish(done->data.result);
  }

 private:
  struct Attempt {
    int sends = 0;
    std::size_t head_bytes = 0;
    std::string piece;
    std::size_t piece_sent = 0;
    std::exception_ptr failure;
  };

  template <class Setting>
  void set(CURLoption option, Setting setting) {
    curl().easy_setopt(easy_.get(), option, setting);
  }

  void set_transport() {
    set(CURLOPT_URL, request_.url.text.c_str());
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_PROXY, "");
    set(CURLOPT_USERAGENT, "ebb");
    set(CURLOPT_ACCEPT_ENCODING, "gzip, deflate");
    set(CURLOPT_MAXAGE_CONN, kMaxIdleSeconds);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_QUICK_EXIT, 1L);  // or giving up would block the loop until a name look-up ends
    if (const char* authorities = std::getenv("SSL_CERT_FILE")) set(CURLOPT_CAINFO, authorities);
  }

  void set_callbacks() {
    set(CURLOPT_PREREQFUNCTION, before_send);
    set(CURLOPT_HEADERFUNCTION, callback<&CurlTransfer::receive_header_line, CURL_WRITEFUNC_ERROR>);
    set(CURLOPT_WRITEFUNCTION, callback<&CurlTransfer::receive_body, CURL_WRITEFUNC_ERROR>);
    set(CURLOPT_READFUNCTION, callback<&CurlTransfer::provide_body, CURL_READFUNC_ABORT>);
    for (const CURLoption data :
         {CURLOPT_PREREQDATA, CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA}) {
      set(data, this);
    }
  }

  void set_body() {
    const std::string& method = request_.method;
    if (method == "HEAD") {
      set(CURLOPT_NOBODY, 1L);
    } else if (request_.next_piece) {
      const std::string_view declared = request_.headers["content-length"];
      curl_off_t length = -1;
      std::from_chars(declared.begin(), declared.end(), length);
      set(CURLOPT_POST, 1L);
      set(CURLOPT_POSTFIELDSIZE_LARGE, length);
    } else if (request_.body || method == "POST" || method == "PUT" || method == "PATCH") {
      if (!request_.body) request_.body.emplace();
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body->size()));
      set(CURLOPT_POSTFIELDS, request_.body->c_str());
    }
  }

  void set_headers() {
    // To libcurl, "name:" drops a header that it would add, and "name;" is an empty one.
    curl_slist* lines = curl().slist_append(nullptr, "expect:");
    if (!request_.headers.find("content-type")) lines = curl().slist_append(lines, "content-type:");
    for (const auto& [name, value] : request_.headers) {
      if (name == "content-length" || name == "transfer-encoding" || name == "expect") continue;
      const std::string line = trim(value).empty() ? name + ';' : fmt::format("{}: {}", name, value);
      lines = curl().slist_append(lines, line.c_str());
    }
    header_lines_.reset(lines);
    set(CURLOPT_HTTPHEADER, lines);
  }

  void wait(std::span<pollfd> sockets, io::Deadline deadline, const CancellationToken& cancellation) {
    long pause = -1;
    curl().multi_timeout(multi_.get(), &pause);
    const io::Deadline next_step = pause < 0 ? deadline : io::after(std::chrono::milliseconds{pause});
    try {
      cancellation.throw_if_cancelled();
      if (pause != 0) io::wait_any(sockets, std::min(deadline, next_step), cancellation);
    } catch (...) {
      throw passed_on(std::current_exception());
    }
    if (io::Clock::now() >= deadline) throw failure("TIMEOUT", "it timed out");
  }

  void finish(CURLcode result) {
    curl().multi_remove_handle(multi_.get(), easy_.get());
    if (result == CURLE_OK && progress_.has_head) {
      progress_.complete = true;
      request_ = {};
      return;
    }
    if (!attempt_.failure) {
      const bool lost = attempt_.sends > 0 && !progress_.has_head && result != CURLE_UNSUPPORTED_PROTOCOL;
      attempt_.failure =
          std::make_exception_ptr(failure(code_for(result), lost ? "the connection was lost before an answer"
                                                                 : curl().easy_strerror(result)));
    }
    std::rethrow_exception(attempt_.failure);
  }

  Error failure(std::string code, std::string_view cause) const {
    const std::string url = request_.url.redacted();
    return {std::move(code),
            fmt::format("{} {} failed: {}", request_.method, url, cause),
            {.data = Map{{"url", url}}, .in_doubt = attempt_.sends > 0}};
  }

  Error passed_on(const std::exception_ptr& exception) const {
    const Error error = Error::from(exception);
    return {error.code(),
            error.message(),
            {.data = error.data(), .cause = error.cause(), .in_doubt = attempt_.sends > 0}};
  }

  std::size_t receive_header_line(std::span<char> bytes) {
    attempt_.head_bytes += bytes.size();
    if (attempt_.head_bytes > kMaxResponseHeadBytes) {
      throw failure("ERR_HTTP_RESPONSE_TOO_LARGE", "the response's head is over 256 KiB");
    }
    if (progress_.has_head) return bytes.size();  // a trailer
    const std::string_view line = trim({bytes.data(), bytes.size()});
    const std::size_t colon = line.find(':');
    if (line.empty()) {
      long status = 0;
      curl().easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
      progress_.status = static_cast<int>(status);
      progress_.has_head = status >= 200;
      if (!progress_.has_head) progress_.headers.clear();
    } else if (colon != std::string_view::npos && is_token(line.substr(0, colon))) {
      progress_.headers.add(line.substr(0, colon), trim(line.substr(colon + 1)));
    }
    return bytes.size();
  }

  std::size_t receive_body(std::span<char> bytes) {
    if (progress_.body.size() + bytes.size() > kMaxResponseBytes) {
      throw failure("ERR_HTTP_RESPONSE_TOO_LARGE", "the response is over 64 MiB. Read it as a stream.");
    }
    progress_.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  std::size_t provide_body(std::span<char> buffer) {
    while (attempt_.piece_sent == attempt_.piece.size()) {
      std::optional<std::string> piece = request_.next_piece();
      if (!piece) return 0;
      attempt_.piece = std::move(*piece);
      attempt_.piece_sent = 0;
    }
    const std::size_t count = attempt_.piece.copy(buffer.data(), buffer.size(), attempt_.piece_sent);
    attempt_.piece_sent += count;
    return count;
  }

  /// No exception may pass through libcurl: it is kept for finish().
  template <auto Method, std::size_t Abort>
  static std::size_t callback(char* bytes, std::size_t size, std::size_t count, void* data) {
    auto& self = *static_cast<CurlTransfer*>(data);
    try {
      return (self.*Method)({bytes, size * count});
    } catch (...) {
      self.attempt_.failure = std::make_exception_ptr(self.passed_on(std::current_exception()));
      return Abort;
    }
  }

  // libcurl would send any request again when a reused connection dies unanswered.
  static int before_send(void* data, char*, char*, int, int) {
    auto& self = *static_cast<CurlTransfer*>(data);
    const bool allowed =
        ++self.attempt_.sends == 1 || (self.request_.may_resend && !self.request_.next_piece);
    return allowed ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
  }

  static int on_socket(CURL*, curl_socket_t fd, int interest, void* data, void*) {
    auto& sockets = static_cast<CurlTransfer*>(data)->sockets_;
    std::erase_if(sockets, [fd](const pollfd& socket) { return socket.fd == fd; });
    if (interest == CURL_POLL_REMOVE) return 0;
    pollfd& socket = sockets.emplace_back(pollfd{.fd = fd});
    if (interest & CURL_POLL_IN) socket.events |= POLLIN;
    if (interest & CURL_POLL_OUT) socket.events |= POLLOUT;
    return 0;
  }

  ClientRequest request_;
  Attempt attempt_;
  std::vector<pollfd> sockets_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> header_lines_{nullptr, curl().slist_free_all};
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{curl().multi_init(), curl().multi_cleanup};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl().easy_init(), curl().easy_cleanup};
};

}  // namespace

std::unique_ptr<Transfer> Transfer::create() {
  io::run_blocking(curl);
  return std::make_unique<CurlTransfer>();
}

}  // namespace ebb::http
