import unittest

from ebb_support import EbbTest, ROOT, wait_for


class Approval(EbbTest):
    def start_app(self):
        env = {"DATA_DIR": str(self.folder), "EBB_LEDGER": str(self.folder / "ledger.db")}
        return self.serve(ROOT / "examples" / "approval", env=env)

    def test_a_denial_after_a_restart_refunds_and_an_approval_does_not(self):
        app = self.start_app()

        def wait_until(booking, status, payments):
            wanted = {"status": status, "payments": payments}
            wait_for(lambda: app.request("GET", f"/bookings/{booking}").json == wanted, wanted)

        for booking in ("yes", "no"):
            app.request("POST", "/bookings", {"id": booking, "cents": 42})
            wait_until(booking, "parked", [42])
        app.kill()
        app = self.start_app()
        self.assertEqual(app.request("POST", "/bookings/no/decision", {"approved": "maybe"}).status, 400)
        app.request("POST", "/bookings/yes/decision", {"approved": True})
        app.request("POST", "/bookings/no/decision", {"approved": False})
        wait_until("yes", "completed", [42])
        wait_until("no", "failed", [42, -42])


unittest.main()
