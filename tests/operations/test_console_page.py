"""The console's page, as an operator uses it in Chromium."""
import unittest

from console import PageTest
from ebb_browser import ENTER, ESCAPE, TAB
from ebb_support import wait_for
from shop import SHOP

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>&amp;"
PAST_DOUBLES = 2**63 - 25


class Page(PageTest):
    def setUp(self):
        super().setUp()
        self.shop = self.open_shop()

    def test_an_unknown_payment_is_found_reconciled_and_refunded_by_keyboard(self):
        browser = self.browser
        self.order(self.shop, "kept")
        self.leave_unknown_charges(self.shop, "A-1", "A-2")
        second, first = [scope["id"] for scope in self.effects_json("list", "--attention")]
        self.open_page()
        self.wait_for_rows([first, second])
        browser.wait_for_text(".row", "it is unknown whether payment.charge happened")

        self.search("order:A-2")
        self.wait_for_rows([second])
        browser.press("j" + ENTER)
        browser.wait_for_text(".trouble", "Reconcile")
        self.assertEqual(browser.texts(".stop .badge"), ["Done", "Undone", "Unknown"])
        browser.press(TAB * 4 + ENTER)
        browser.wait_for_text("dialog", "Did payment.charge happen?")
        browser.press(" " + TAB + f'{{"id": {PAST_DOUBLES}}}' + TAB + "the gateway lists it" + ENTER)

        [refund] = wait_for(lambda: self.partner.bodies("refund"), "the worker's refund")
        self.assertEqual((refund["order"], refund["charge"]), ("A-2", PAST_DOUBLES))
        wait_for(lambda: browser.texts(".stop .badge") == ["Done", "Undone", "Done", "Undone"])
        browser.wait_for_text("#audit", "the gateway lists it")
        browser.click("#view-attention")
        self.wait_for_rows([first])
        self.assertEqual(browser.errors(), [])

    def reconcile_with_a_wrong_output(self):
        self.leave_unknown_charges(self.shop, "A-1")
        self.partner.statuses["refund"] = 404
        [scope] = self.effects_json("list", "--attention")
        self.effects_text("reconcile", scope["id"] + "-r2", "--outcome", "succeeded", "--reason", "seen",
                          "--output", '{"id": "ch_0"}')
        return scope["id"]

    def test_an_output_is_corrected_when_the_undo_cannot_use_it(self):
        self.reconcile_with_a_wrong_output()
        self.open_page()
        self.browser.click(".row")
        self.browser.wait_for_text(".trouble", "Correct the output")
        self.browser.click(".trouble button")
        self.browser.wait_for_text("dialog", "What did payment.charge return?")
        self.browser.press('{"id": "ch_9"}' + TAB + "looked it up" + ENTER)
        wait_for(lambda: self.partner.bodies("refund")[-1]["charge"] == "ch_9", "the worker's refund")
        self.assertEqual(self.browser.errors(), [])

    def test_a_button_stays_the_same_one_while_the_worker_tries_again(self):
        scope = self.reconcile_with_a_wrong_output()
        self.open_page()
        self.open_scope(scope)
        self.browser.wait_for_text(".trouble", "Correct the output")
        self.browser.evaluate("void (window.kept = document.querySelector('.trouble button'))")
        self.partner.hold("refund")
        self.browser.wait_for_text(".stop .badge", "Undoing")
        self.assertTrue(self.browser.evaluate("window.kept.isConnected"))

    def test_stored_text_stays_text_and_payloads_stay_hidden_until_asked_for(self):
        browser = self.browser
        self.open_page()
        browser.wait_for_text("#scopes", "Nothing needs attention")
        self.leave_unknown_charges(self.shop, MARKUP)
        browser.click(".row")
        browser.wait_for_text("#resources", "order:" + MARKUP)
        browser.click(".action:last-child .rails")
        browser.wait_for_text(".attempt", "ERR_HTTP_STATUS")
        self.assertNotIn("4242-secret", browser.evaluate("document.body.textContent"))
        browser.click(".payloads button")
        browser.wait_for_text("pre", "4242-secret")

        browser.click("#dismiss")
        browser.wait_for_text("dialog", "Dismiss this scope?")
        browser.press(ENTER)
        self.assertEqual(browser.texts("#confirm"), ["Dismiss"], "it asks for a reason")
        browser.press(MARKUP + ENTER)
        browser.wait_for_text("#audit", MARKUP)
        browser.wait_for_text("#scopes", "Nothing needs attention")
        self.assertEqual(browser.evaluate("[document.title, document.querySelector('main img, main b')]"),
                         ["Ebb", None])
        browser.click("#resources a")
        self.wait_for_rows([self.effects_json("list")[0]["id"]])
        self.assertEqual(browser.errors(), [])

    def test_a_kept_order_with_a_64_bit_id_is_rolled_back_after_its_plan_is_shown(self):
        browser = self.browser
        placed = self.order(self.shop, PAST_DOUBLES)
        self.shop.stop()
        self.open_page("--app", SHOP)
        self.search(placed["charge"])
        self.wait_for_rows([placed["scope"]])
        browser.click(".row")
        browser.click(".payloads button")
        browser.wait_for_text("pre", f'"order": {PAST_DOUBLES}')
        browser.click("#rollback")
        browser.wait_for_text("#plan", f"order:{PAST_DOUBLES}")
        self.assertEqual(browser.texts("#plan strong"), ["payment.charge", "stock.reserve"])
        self.assertEqual(self.partner.bodies("refund"), [])
        browser.press("the customer cancelled" + ENTER)
        browser.wait_for_text("#notice", "Rolled back.")
        self.assertEqual(self.partner.names(PAST_DOUBLES)[-2:], ["refund", "release"])
        browser.wait_for_text("#audit", "the customer cancelled")

    def test_without_the_handlers_a_rollback_is_left_to_the_worker(self):
        browser = self.browser
        placed = self.order(self.shop, "A-1")
        self.open_page()
        self.search(placed["charge"])
        self.wait_for_rows([placed["scope"]])
        browser.click(".row")
        browser.click("#rollback")
        browser.wait_for_text("#plan", "payment.charge")
        browser.press("the customer cancelled" + ENTER)
        browser.wait_for_text("#notice", "A worker goes on with it.")
        self.wait_until_nothing_wants_attention()
        self.assertEqual(self.partner.names("A-1")[-2:], ["refund", "release"])

    def test_paging_in_a_narrow_dark_window(self):
        browser = self.browser
        newest_first = [self.order(self.shop, "x" * 200)["scope"] for _ in range(52)][::-1]
        self.open_page(width=375, scheme="dark")
        background = browser.evaluate("getComputedStyle(document.body).backgroundColor")
        self.assertEqual(background, "rgb(17, 20, 25)")
        browser.click("#view-all")
        self.wait_for_rows(newest_first[:50])
        browser.click("#next-page")
        self.wait_for_rows(newest_first[50:])
        browser.click(".row")
        browser.wait_for_text("h1", "checkout")
        self.assertEqual(browser.texts("aside"), [])
        self.assertEqual(browser.evaluate("document.querySelector('main').scrollWidth"),
                         browser.evaluate("document.querySelector('main').clientWidth"))
        browser.press(ESCAPE)
        self.wait_for_rows(newest_first[50:])
        browser.click("#status option[value=completed]")
        browser.wait_for_text("#scopes", "No scope matches")

        self.console.stop()
        browser.wait_for_text("#pulse", "does not answer")


if __name__ == "__main__":
    unittest.main()
