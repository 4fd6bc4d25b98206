"""How a controller's file is loaded, what it can import, and the lines that its errors show."""
import sys
import unittest

from controller_support import SDK, ControllerTest


class Imports(ControllerTest):
    def test_it_imports_its_siblings_and_installed_packages(self):
        self.write("app/prices.py", "TEA = 3")
        self.write("site-packages/vendor.py", "TAX = 1")
        self.controller("""
            import prices

            def invoke(inputs):
                import vendor
                return prices.TEA + vendor.TAX
            """)
        self.assertEqual(self.result(env={"PYTHONPATH": str(self.folder / "site-packages")}), 4)

    def test_a_file_with_a_packages_name_does_not_hide_it(self):
        self.controller("""
            import colorsys

            def invoke(inputs):
                return colorsys.rgb_to_hsv(0, 0, 1)[2]
            """, "app/colorsys.py")
        self.assertEqual(self.result(url="python?path=./colorsys.py"), 1)

    def test_files_of_the_working_folder_do_not_hide_what_the_host_imports(self):
        self.write("queue.py", "raise SystemExit('the wrong queue')")
        self.controller("invoke = lambda inputs: 'served'")
        self.assertEqual(self.result(), "served")

    def test_every_way_of_importing_the_sdk_works_with_or_without_the_package(self):
        self.controller("""
            import ebb.controller
            from ebb import controller
            from ebb.controller import Done

            def invoke(inputs):
                assert ebb.controller.Done is controller.Done is Done
                return [ctx.effect("step", lambda: Done("done")).perform().result, hasattr(ebb, "rollback_on_error")]
            """)
        self.assertEqual(self.result(), ["done", False])
        self.assertEqual(self.result(env={"PYTHONPATH": str(SDK)}), ["done", True])

    def test_the_host_loads_no_more_than_it_needs(self):
        self.controller("""
            import sys
            invoke = lambda inputs: [name for name in sys.modules if name.endswith(("asyncio", "._ledger"))]
            """)
        self.assertEqual(self.result(), [])

    def test_a_file_may_have_a_byte_order_mark_and_windows_line_ends(self):
        file = self.controller("def invoke(inputs):\n    raise ValueError('é')\n")
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
        self.assert_fails("é", "subject.py:2")

    def test_a_missing_class_is_an_error_that_lists_the_others(self):
        self.write("app/subject.py", "from pathlib import Path\nclass Pool: pass\nclass Lease: pass")
        self.assert_fails("no class `Pol`, only Pool, Lease", url="python?path=./subject.py#Pol")

    def test_a_program_of_its_own_can_be_the_host(self):
        program = self.write("app/host", f"""\
            #!{sys.executable}
            from ebb.controller import serve

            class Greeter:
                def invoke(self):
                    return "hello"

            serve({{"Greeter": Greeter}})
            """)
        program.chmod(0o755)
        self.assertEqual(self.result(url="exec?path=./host#Greeter", env={"PYTHONPATH": str(SDK)}), "hello")


class Lines(ControllerTest):
    def test_a_syntax_error(self):
        self.write("app/subject.py", "x = 1\ndef broken(:\n")
        self.assert_fails("subject.py:2")

    def test_a_missing_package(self):
        self.write("app/subject.py", "\n\nimport nowhere\n")
        self.assert_fails("No module named 'nowhere'", "subject.py:3")

    def test_the_innermost_line_outside_libraries(self):
        self.write("site-packages/vendor.py", "import json\ndef parse(text): json.loads(text)")
        self.write("app/helper.py", "import vendor\n\ndef read():\n    vendor.parse('{')")
        self.controller("import helper\ninvoke = lambda inputs: helper.read()")
        self.assert_fails("Expecting property name", "helper.py:4",
                          env={"PYTHONPATH": str(self.folder / "site-packages")})

    def test_a_missing_key(self):
        self.controller("def invoke(inputs):\n    return inputs['sku']")
        self.assert_fails("KeyError: 'sku'", "subject.py:2")

    def test_a_bad_result_shows_the_method(self):
        self.controller("\n\ndef invoke(inputs):\n    return object()")
        self.assert_fails("no value for an object of the class object", "subject.py:3")

    def test_a_teardown_method(self):
        self.write("app/subject.py", "class Controller:\n    def teardown(self): pass")
        self.assert_fails("return inverses", "subject.py:2")


if __name__ == "__main__":
    unittest.main()
