"""What an action makes of a partner's answers: doubt, refusal, retries, timeouts and verification."""
import unittest

from ebb_support import free_port, wait_for
from shop import SHOP, ShopTest

CHARGE_OUTPUT = '  output: !cel "result.body"\n'
RETRY = "retry: { attempts: 2, initialDelay: 0 }"
VERIFY = """verify:
    invoke: !ref send
    inputs: { method: POST, url: /find, body: { order: !cel "inputs.order" } }
    succeeded: !cel "result.status == 200"
    failed: !cel "result.status == 404"
    output: { id: !cel "'found_' + result.body.id" }
    after: 100ms"""


class Changes(ShopTest):
    def shop_with(self, *fields, **env):
        """The shop, with these fields added to the charge's `execute`."""
        added = "".join(f"  {field}\n" for field in fields)
        text = SHOP.read_text().replace(CHARGE_OUTPUT, CHARGE_OUTPUT + added)
        text = text.replace("card: !cel", 'key: !cel "effect.idempotencyKey", card: !cel')
        return self.serve(self.write("shop.yaml", text), env={**self.env, "PORT": "", **env})

    def code_when_charge_answers(self, shop, status):
        self.partner.statuses["charge"] = status
        return self.order(shop, str(status))["code"]

    def test_the_status_decides_between_a_failure_and_a_doubt(self):
        shop = self.shop_with()
        codes = {status: self.code_when_charge_answers(shop, status) for status in (400, 408, 429, 500)}
        self.assertEqual(codes, {400: "ERR_HTTP_STATUS", 429: "ERR_HTTP_STATUS",
                                 408: "EFFECT_ROLLBACK_PARTIAL", 500: "EFFECT_ROLLBACK_PARTIAL"})
        self.assertEqual(self.partner.bodies("refund"), [])
        self.assertEqual(len(self.effects_json("list", "--attention")), 2)

    def test_a_refused_connection_is_a_plain_failure(self):
        self.order(self.shop_with(PARTNER_URL=f"http://127.0.0.1:{free_port()}"), "1")
        shown = self.effects_json("show", self.effects_json("list")[0]["id"])
        self.assertEqual([receipt["outcome"] for receipt in shown["receipts"]], ["failed"])

    def test_refused_settles_a_doubt_and_ends_the_retries(self):
        shop = self.shop_with('refused: !cel "error.data.status == 503"', "idempotent: keyed", RETRY)
        self.assertEqual(self.code_when_charge_answers(shop, 503), "EFFECT_REFUSED")
        self.assertEqual(self.partner.names("503"), ["reserve", "charge", "release"])

    def test_refused_that_cannot_be_evaluated_is_false(self):
        shop = self.shop_with('refused: !cel "error.data.nothing.here"')
        self.assertEqual(self.code_when_charge_answers(shop, 500), "EFFECT_ROLLBACK_PARTIAL")

    def test_retry_repeats_a_failure_with_one_key_but_not_a_doubt(self):
        shop = self.shop_with(RETRY)
        self.code_when_charge_answers(shop, 429)
        self.assertEqual([body["key"] for body in self.partner.bodies("charge")],
                         [self.partner.bodies("charge")[0]["key"]] * 3)
        self.code_when_charge_answers(shop, 500)
        self.assertEqual(self.partner.names("500"), ["reserve", "charge", "release"])

    def test_an_idempotent_doubt_is_retried_and_then_left_to_the_worker(self):
        shop = self.shop_with("idempotent: keyed", RETRY)
        self.assertEqual(self.code_when_charge_answers(shop, 500), "EFFECT_ROLLBACK_PARTIAL")
        self.assertEqual(self.partner.names("500")[:5], ["reserve", "charge", "charge", "charge", "release"])
        self.partner.statuses["charge"] = 200
        self.wait_until_nothing_wants_attention()
        self.assertEqual(len(self.partner.bodies("refund")), 1)
        self.assertEqual(len({body["key"] for body in self.partner.bodies("charge")}), 1)

    def test_row_2_a_charge_that_timed_out_is_looked_up_and_refunded(self):
        shop = self.shop_with("timeout: 200", VERIFY)
        self.partner.hold("charge")
        self.partner.statuses["find"] = 500
        self.assertEqual(self.order(shop, "1")["code"], "EFFECT_ROLLBACK_PARTIAL")
        wait_for(lambda: "find" in self.partner.names("1"), "the look-up")
        self.assertEqual(self.partner.bodies("refund"), [])
        self.partner.statuses["find"] = 200
        self.wait_until_nothing_wants_attention()
        self.assertEqual([body["charge"] for body in self.partner.bodies("refund")], ["found_ch_1"])

    def test_a_charge_that_verify_denies_is_not_refunded(self):
        shop = self.shop_with(VERIFY)
        self.partner.statuses["find"] = 404
        self.code_when_charge_answers(shop, 500)
        self.wait_until_nothing_wants_attention()
        self.assertEqual(set(self.partner.names("500")), {"reserve", "charge", "release", "find"})


if __name__ == "__main__":
    unittest.main()
