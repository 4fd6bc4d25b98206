"""A map is sent as a form, field for field as Stripe's own library sends it."""
import json
import subprocess
import unittest
from urllib.parse import unquote_to_bytes

from caller import CallerTest

FORM = {"content-type": "application/x-www-form-urlencoded"}
BRACKETS = "formNesting: brackets"
# Debian's python3-stripe is installed for Debian's interpreter.
SEND_WITH_STRIPE = """
import json, sys, stripe
stripe.api_base, stripe.api_key, stripe.enable_telemetry = sys.argv[1], "sk_test_stand_in", False
stripe.checkout.Session.create(**json.load(sys.stdin))
"""
SESSION = {
    "mode": "payment",
    "expand": ["customer", "line_items"],
    "line_items": [
        {"quantity": 2, "price_data": {"unit_amount": 1250, "product_data": {"name": "Thé & café = 100%"}}},
        {"price": "price_1", "tax_rates": ["txr_1", "txr_2"]},
    ],
    "metadata": {"order id": "a+b", "cleared": "", "none": {}},
    "shipping_address_collection": {"allowed_countries": ["DE"]},
}


def fields_of(body):
    """Brackets may be escaped or not."""
    return [[unquote_to_bytes(part) for part in field.split(b"=")] for field in body.split(b"&")]


class FormTest(CallerTest):
    def sent(self, body):
        self.call(method="POST", headers=FORM, body=body)
        return self.partner.seen[0][3]

    def test_nested_values_go_as_stripe_sends_them(self):
        self.partner.script.append((200, {}, b"{}"))
        subprocess.run(["/usr/bin/python3", "-c", SEND_WITH_STRIPE, self.partner.url], input=json.dumps(SESSION),
                       text=True, check=True, env={})
        expected = fields_of(self.partner.seen[0][3])
        self.assertIn([b"line_items[1][tax_rates][1]", b"txr_2"], expected)
        self.configure(client=BRACKETS)
        self.assertEqual(fields_of(self.sent(SESSION)), expected)

    def test_without_brackets_a_list_repeats_its_name_and_a_map_is_json(self):
        self.configure()
        self.assertEqual(fields_of(self.sent({"to": [1, 2], "block": {"a": 1}})),
                         [[b"to", b"1"], [b"to", b"2"], [b"block", b'{"a":1}']])

    def test_a_name_that_would_pass_for_nesting_is_not_sent(self):
        self.configure(request=BRACKETS)
        outcome = self.call(method="POST", headers=FORM, body={"metadata": {"a][b": 1}})
        self.assertEqual((outcome["code"], self.partner.seen), ("ERR_HTTP_BODY_INVALID", []))


if __name__ == "__main__":
    unittest.main()
