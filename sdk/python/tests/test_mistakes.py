"""What callers do without meaning to."""
import asyncio

from sdk_support import LedgerTest, ebb, main


class Mistakes(LedgerTest):
    def test_an_input_that_is_changed_after_the_call_is_sent_as_it_was_stored(self):
        async def execute(order):
            return order["id"]

        async def change_it_meanwhile():
            order = {"id": "a"}
            call = asyncio.create_task(self.effect(execute)(order))
            await asyncio.sleep(0)
            order["id"] = "b"
            return await call

        self.assertEqual(asyncio.run(change_it_meanwhile()), "a")

    def test_a_key_that_is_not_unicode_is_refused(self):
        self.assert_code("EFFECT_INVALID", ebb.run_once, "\udc80", lambda: None)


if __name__ == "__main__":
    main()
