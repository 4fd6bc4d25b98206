// An order is reserved, charged and shipped, or none of the three. Usage: orders LEDGER_FILE
#include <iostream>
#include <stdexcept>

#include <ebb/ledger.hpp>

struct Order {
  std::string id;
  std::string city;
};
BOOST_DESCRIBE_STRUCT(Order, (), (id, city))

int main(int argc, char** argv) {
  ebb::Ledger ledger{ebb::sqlite_store(argc > 1 ? argv[1] : "effects.db")};

  const auto reserve = ledger.effect<Order, void>(
      "stock.reserve",
      [](const Order& order, const ebb::Execution&) { std::cout << "reserve " << order.id << '\n'; },
      {.recover = [](const auto& undo) { std::cout << "release " << undo.input.id << '\n'; }});

  const auto charge = ledger.effect<Order, std::string>(
      "payment.charge",
      [](const Order& order, const ebb::Execution&) {
        std::cout << "charge " << order.id << '\n';  // a real gateway gets the execution's idempotency_key
        return "ch_" + order.id;
      },
      {.recover = [](const auto& undo) { std::cout << "refund " << undo.output << '\n'; },
       .on_execute = {.idempotent = "the gateway answers a repeated key with its first answer"}});

  // Undoes what a killed process left open. A server would also call start_worker().
  for (const ebb::ListedScope& left : ledger.drain()) std::cerr << left.ref.id << ": " << left.reason << '\n';

  for (const Order& order : {Order{"1", "Lyon"}, Order{"2", "Atlantis"}}) {
    try {
      ledger.rollback_on_error([&](ebb::Boundary&) {
        reserve(order);
        charge(order);
        if (order.city == "Atlantis") throw std::runtime_error{"no carrier goes there"};
      });
      std::cout << "order " << order.id << " is kept\n";
    } catch (const std::runtime_error& error) {
      std::cout << "order " << order.id << " is undone: " << error.what() << '\n';
    }
  }
}
