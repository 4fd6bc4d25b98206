"""What is particular to the ebb that needs only glibc, which EBB names."""
import hashlib
import os
import re
import subprocess
import unittest
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from ebb_apps import AppTest, expecting
from ebb_postgres import fresh_database
from ebb_support import EBB

OLDEST_GLIBC = (2, 35)  # as docs/packages.md promises

QUERY_BETWEEN_DIGESTS = """
    kind: Telo.Application
    metadata: { name: App }
    imports: { Console: "ebb:console", Postgres: "ebb:postgres", Sql: "ebb:sql" }
    secrets: { url: { env: URL, type: string } }
    targets:
      - { invoke: !ref Console.writeLine, inputs: { output: !cel "sha256('before')" } }
      - name: session
        invoke: { kind: Sql.Query, connection: !ref db }
        inputs: { sql: SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid() }
      - { invoke: !ref Console.writeLine, inputs: { output: !cel "sha256(string(steps.session.result.rows[0].ssl))" } }
    ---
    { kind: Postgres.Connection, metadata: { name: db }, connectionString: !cel secrets.url }
    """


def about_binary(*command):
    return subprocess.check_output([*command, EBB], text=True)


class Portable(AppTest):
    def test_it_needs_only_glibc(self):
        needed = re.findall(r"NEEDED +(\S+)", about_binary("objdump", "--private-headers"))
        self.assertEqual([name for name in sorted(needed) if not name.startswith("ld-linux")],
                         ["libc.so.6", "libm.so.6"])
        versions = re.findall(r"GLIBC_(\d+)\.(\d+)", about_binary("readelf", "--version-info"))
        self.assertEqual(max((int(major), int(minor)) for major, minor in versions), OLDEST_GLIBC)

    def test_libpq_and_libcurl_find_nothing_in_it_to_bind_to(self):
        exported = about_binary("nm", "--dynamic", "--defined-only", "--format=just-symbols").split()
        self.assertEqual([name for name in exported if "@GLIBC_" not in name], [])

    def test_its_libcrypto_works_beside_the_one_that_libpq_uses_for_tls(self):
        verified = f"sslmode=verify-full&sslrootcert={os.environ['EBB_TEST_POSTGRES_CERT']}"
        with fresh_database() as url:
            url = url.replace("127.0.0.1", "localhost").replace("sslmode=disable", verified)
            done = self.ebb("run", self.write("telo.yaml", QUERY_BETWEEN_DIGESTS), env={"URL": url})
        self.assertEqual(done.stdout.split(), [hashlib.sha256(text).hexdigest() for text in (b"before", b"true")],
                         done.stderr)

    def test_it_reads_time_zones_as_python_does(self):
        change = datetime(2024, 10, 27, 1, tzinfo=timezone.utc)
        checks = ""
        for zone in "Europe/Paris", "Asia/Kathmandu", "Pacific/Kiritimati", "America/St_Johns":
            for instant in change - timedelta(seconds=1), change, change.replace(year=2100, month=7):
                local = instant.astimezone(ZoneInfo(zone))
                time = f'timestamp("{local.isoformat()}")'
                fields = ", ".join(f'{time}.get{name}("{zone}")' for name in ("Date", "Hours", "Minutes", "Seconds"))
                checks += expecting(f"[int({time}), {fields}]",
                                    [int(instant.timestamp()), local.day, local.hour, local.minute, local.second])
        checks += expecting('nowIso("Asia/Kathmandu").endsWith("+05:45")', "true")
        self.passes(f"targets:\n{checks}")


if __name__ == "__main__":
    unittest.main()
