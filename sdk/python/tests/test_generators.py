"""A `with` boundary in a generator is refused, unless the generator stands for a block."""
import asyncio
import contextlib

from sdk_support import Boom, LedgerTest, ebb, library, main


@contextlib.contextmanager
def wrapped():
    with ebb.rollback_on_error():
        yield


@contextlib.asynccontextmanager
async def wrapped_async():
    async with ebb.rollback_on_error():
        yield


class Generators(LedgerTest):
    def test_it_is_refused_however_it_is_entered(self):
        def direct(block):
            with block():
                yield self.step("a")

        def stacked(block):
            with contextlib.ExitStack() as stack:
                yield stack.enter_context(block())

        for generator in (direct, stacked):
            for block in (ebb.rollback_on_error, ebb.scope, wrapped):
                error = self.assert_code("EFFECT_INVALID", next, generator(block))
                self.assertIn(f"{generator.__name__} is a generator", str(error))
        self.scope_of("later")
        self.assertEqual((self.events, len(ebb.list_scopes())), (["do later"], 1))

    def test_so_it_is_in_an_async_generator(self):
        async def stream(block):
            async with block():
                yield

        async def consume(block):
            await anext(stream(block))

        for block in (ebb.rollback_on_error, wrapped_async):
            self.assert_code("EFFECT_INVALID", asyncio.run, consume(block))

    def test_a_generator_may_call_a_function_that_has_one(self):
        self.assertEqual(len(list(self.scope_of(name) for name in "ab")), 2)

    def test_contextlib_may_wrap_one(self):
        async def checkout():
            async with wrapped_async():
                await asyncio.to_thread(self.step, "b")
                raise Boom()

        with self.assertRaises(Boom), wrapped():
            self.step("a")
            raise Boom()
        self.raised(Boom, asyncio.run, checkout())
        self.assertEqual(self.undone, ["a", "b"])

    def test_a_pytest_fixture_may_hold_a_scope(self):
        library("pytest")
        self.run_script("""
            import pytest

            @pytest.fixture
            def undone():
                with ebb.scope() as scope:
                    yield
                    scope.rollback()

            def test(undone):
                step("a")

            sys.modules["shop"] = sys.modules["__main__"]  # so that pytest does not define the effect again
            sys.exit(pytest.main([__file__, "--assert=plain"]))
        """, name="shop", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
        self.assertEqual(self.notes, ["do a", "undo a"])

    def test_a_fastapi_dependency_must_be_async(self):
        fastapi, testing = library("fastapi"), library("fastapi.testclient")
        app = fastapi.FastAPI()

        def checkout():
            self.step("a")
            raise Boom()

        app.post("/async", dependencies=[fastapi.Depends(wrapped_async.__wrapped__)])(checkout)
        app.post("/plain", dependencies=[fastapi.Depends(wrapped.__wrapped__)])(checkout)
        client = self.enterContext(testing.TestClient(app))
        self.raised(Boom, client.post, "/async")
        self.assert_code("EFFECT_INVALID", client.post, "/plain")
        self.assertEqual(self.events, ["do a", "undo a"])


if __name__ == "__main__":
    main()
