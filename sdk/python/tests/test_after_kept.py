"""Effects that are queued in a boundary, and sent once it is kept."""
import asyncio

from sdk_support import Boom, LedgerTest, ebb, main


class AfterKept(LedgerTest):
    def test_it_is_sent_once_the_outermost_boundary_is_kept_with_its_input_as_it_was(self):
        mail = self.effect(self.events.append, resource=lambda letter: {"type": "inbox", "id": letter["to"]})
        letter = {"to": "ada"}
        with ebb.rollback_on_error():
            with ebb.rollback_on_error():
                receipt = mail.after_kept(letter)
            letter["to"] = "someone else"
            self.step("charge")
            self.assertEqual(ebb.get_receipt(receipt).outcome, "queued")
        self.assertEqual(self.events, ["do charge", {"to": "ada"}])
        self.assertEqual(len(ebb.list_scopes(resource="inbox:ada")), 1)

    def test_a_rollback_drops_it_and_a_later_one_ignores_it(self):
        with self.assertRaises(Boom), ebb.rollback_on_error():
            receipt = self.step.after_kept("dropped")
            raise Boom
        self.assertEqual(ebb.get_receipt(receipt).outcome, "dropped")
        self.assertEqual(ebb.rollback(self.scope_of(lambda: self.step.after_kept("sent"))).status, "completed")
        self.assertEqual(self.events, ["do sent"])

    def test_its_failure_is_listed_instead_of_raised_and_a_drain_sends_it_again(self):
        outcomes = [1, 0]
        mail = self.effect(lambda: 1 / outcomes.pop())
        self.assertEqual(ebb.run_once("order-1", lambda: mail.after_kept() and "booked"), "booked")
        self.assertEqual([list(scope.attention) for scope in ebb.list_scopes(attention=True)], [["unsent_action"]])
        self.assertEqual((list(ebb.drain()), outcomes), ([], []))

    def test_a_coroutine_is_awaited_by_the_end_of_its_boundary(self):
        async def send(to):
            await asyncio.sleep(0)
            self.events.append(to)

        async def book():
            mail = self.effect(send)
            async with ebb.rollback_on_error():
                await mail.after_kept("ada")
                self.events.append("body")
            await mail.after_kept("alone")

        asyncio.run(book())
        self.assertEqual(self.events, ["body", "ada", "alone"])

    def test_an_input_that_cannot_be_stored_is_refused(self):
        self.assert_code("EFFECT_RECOVERY_NOT_DURABLE", self.step.after_kept, print)

    def test_the_next_process_sends_what_a_killed_one_had_not_begun(self):
        fatal = 'fatal = ebb.effect("fatal", die)'
        self.crash(fatal, """
            with ebb.rollback_on_error():
                fatal.after_kept(), step.after_kept("mail")
        """)
        listed = self.run_script(fatal, "for scope in ebb.drain(): print(*scope.attention)")
        self.assertEqual((listed, self.notes), (["unknown_outcome"], ["do mail"]))


if __name__ == "__main__":
    main()
