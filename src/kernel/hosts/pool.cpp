#include "kernel/hosts/pool.hpp"

#include "kernel/hosts/connection.hpp"
#include "kernel/roster.hpp"

namespace ebb::kernel::hosts {

std::shared_ptr<Connection> Pool::host_of(const std::string& subject, const Logger& log,
                                          const std::function<Launch(const io::Environment&)>& launch) {
  const std::lock_guard lock{mutex_};
  for (auto [host, end] = started_.equal_range(subject); host != end;) {
    const auto& [connection, dispose] = host->second;
    if (connection->is_usable() || connection->is_hopeless()) return connection;
    if (connection->has_ended()) {
      dispose();
      host = started_.erase(host);
    } else {
      ++host;
    }
  }
  const auto start = [&] {
    auto connection =
        std::make_shared<Connection>(launch(surroundings_.environment), surroundings_, loops_, log);
    connection->start();
    return Done{connection, [connection] { connection->stop(); }};
  };
  return started_.emplace(subject, effects_.effect("start a host", start).perform())->second.result;
}

void Pool::stop() { throw_if_refused("the application", effects_.close()); }

}  // namespace ebb::kernel::hosts
