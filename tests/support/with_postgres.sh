#!/bin/bash
# with_postgres.sh COMMAND...: runs COMMAND beside a throwaway PostgreSQL cluster on loopback, with fsync on
# and password authentication, and removes the cluster afterwards. COMMAND finds in its environment:
#
#   EBB_TEST_POSTGRES       the URL of a superuser
#   EBB_TEST_POSTGRES_CTL   pg_ctl for this cluster: `$EBB_TEST_POSTGRES_CTL restart -m immediate`
#   EBB_TEST_POSTGRES_BIN   the folder of psql and the other programs
#   EBB_TEST_POSTGRES_CERT  the server's self-signed certificate, issued to `localhost`
#
# A test that stops or restarts the server runs under a with_postgres.sh of its own.
set -euo pipefail

bin=$(pg_config --bindir 2>/dev/null || true)
if [ ! -x "$bin/initdb" ]; then
  echo "with_postgres.sh: no PostgreSQL server is installed. Install the package postgresql." >&2
  exit 1
fi

# Not under $TMPDIR, which the server's user may be unable to enter.
home=$(mktemp -d /tmp/ebb-postgres.XXXXXX)
remove_cluster() {
  if [ -e "$home/data/postmaster.pid" ]; then "$home/ctl" stop -m immediate || true; fi
  rm -rf "$home"
}
trap remove_cluster EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

password=$(openssl rand -hex 12)
echo "$password" >"$home/password"
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=localhost \
  -keyout "$home/server.key" -out "$home/server.crt" 2>/dev/null
chmod 600 "$home/server.key"

# The server refuses to run as root.
as_owner=()
if [ "$(id -u)" = 0 ]; then
  chown -R postgres: "$home"
  as_owner=(setpriv --reuid postgres --regid postgres --init-groups)
fi

cat >"$home/ctl" <<CTL
#!/bin/sh
cd "$home" && exec ${as_owner[*]} "$bin/pg_ctl" --pgdata data --log log --silent --wait --timeout 120 "\$@"
CTL
chmod +x "$home/ctl"

(cd "$home" && "${as_owner[@]}" "$bin/initdb" --pgdata data --username ebb --pwfile password \
  --auth scram-sha-256 --encoding UTF8 --locale C --no-sync >/dev/null)

port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
cat >>"$home/data/postgresql.conf" <<CONF
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
max_connections = 300
fsync = on
ssl = on
ssl_cert_file = '$home/server.crt'
ssl_key_file = '$home/server.key'
CONF
"$home/ctl" start || { cat "$home/log" >&2; exit 1; }

export EBB_TEST_POSTGRES="postgres://ebb:$password@127.0.0.1:$port/postgres?sslmode=disable"
export EBB_TEST_POSTGRES_CTL="$home/ctl" EBB_TEST_POSTGRES_BIN="$bin" EBB_TEST_POSTGRES_CERT="$home/server.crt"
"$@"
