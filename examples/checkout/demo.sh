#!/usr/bin/env bash
# usage: demo.sh EBB
# Places three orders: one is kept, one is refused and undone, and one is cut short by kill -9.
# It exits 1 unless the first alone is left.
set -euo pipefail

ebb=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$scratch"' EXIT

free_port() { python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }
shop_port=$(free_port)
partner_port=$(free_port)
shop=http://127.0.0.1:$shop_port
export PARTNER_URL=http://127.0.0.1:$partner_port STOCK_DB=$scratch/stock.db EBB_LEDGER=$scratch/ledger.db
export no_proxy=127.0.0.1

heading() { printf '\n== %s\n' "$1"; }

await() {
  for _ in {1..300}; do
    "$@" && return
    sleep 0.1
  done
  echo "Gave up waiting for: $*" >&2
  exit 1
}

answers() { [[ $(curl -s "$1") == "$2" ]]; }
is_up() { curl -sf -o /dev/null "$1"; }

start_shop() {
  PORT=$shop_port "$ebb" run "$here" &
  shop_pid=$!
  await is_up "$shop/holds"
}

order() { curl -s -w ' (HTTP %{http_code})\n' "$shop/orders" --json "{\"order\": \"$1\", \"to\": \"$2\"}"; }

show_partner() { echo "paid: $(curl -s "$PARTNER_URL/payments")  shipped: $(curl -s "$PARTNER_URL/parcels")"; }
show_all() { echo "held: $(curl -s "$shop/holds")  $(show_partner)"; }

only_first_is_left() {
  answers "$shop/holds" '["A-1"]' && answers "$PARTNER_URL/payments" '["A-1"]' &&
    answers "$PARTNER_URL/parcels" '["A-1"]'
}

PORT=$partner_port "$ebb" run "$here/partner.yaml" --grace 0s &
await is_up "$PARTNER_URL/payments"
start_shop

heading "Order A-1 is held, paid and shipped"
order A-1 Lisbon
show_all

heading "Order B-2 is held and paid, but the carrier refuses it: both are undone"
order B-2 Atlantis
show_all
only_first_is_left

heading "Order C-3 is held and paid, and the carrier has the parcel, when the shop gets kill -9"
order C-3 Slowtown > /dev/null &
await answers "$PARTNER_URL/parcels" '["A-1","C-3"]'
{ kill -9 "$shop_pid" && wait "$shop_pid"; } 2> /dev/null || true
show_partner
"$ebb" effects list --attention

heading "The shop restarts, asks the carrier what happened, and undoes all three"
start_shop
await only_first_is_left
show_all

heading "What the ledger recorded of C-3"
is_settled() { [[ $("$ebb" effects list --attention --json) == '[]' ]]; }
await is_settled
scopes=$("$ebb" effects list --resource order:C-3 --json)
"$ebb" effects show "$("$ebb" cel eval 'scopes[0].id' --context "{\"scopes\": $scopes}" | tr -d '"')"
