"""`Capture`, `Comparison` and `Restore`, around what a shell does to a real directory."""
import hashlib
import os
import stat
import unittest

from ebb_calls import CallTest, step

CHANGED = "ERR_CHANGED_SINCE"
OUTSIDE = "ERR_PATH_OUTSIDE"
CAPTURED = "captured: !cel steps.capture.result "


def shell(name, command):
    return step("{ kind: Shell.Command, host: { kind: Shell.LocalHost, cwd: data } }", {"command": command}, name)


def restore(name="last", options=""):
    return step("{ kind: Fs.Restore }", f"{{ {CAPTURED}, changes: !cel steps.compare.result , {options} }}", name)


class UndoTest(CallTest):
    def setUp(self):
        super().setUp()
        self.data = self.folder.resolve() / "data"
        self.outside = self.folder.resolve() / "data-outside"
        (self.data / "d").mkdir(parents=True)
        self.outside.mkdir()
        (self.data / "d/a").write_bytes(b"one\r\n\xff\0")
        (self.data / "d/a").chmod(0o7751)
        (self.outside / "a").write_text("new")
        self.began = self.tree()

    def tree(self):
        paths = [*self.data.rglob("*"), *self.outside.rglob("*")]
        modes = {path: path.lstat().st_mode for path in paths}
        return {path: (mode, stat.S_ISREG(mode) and path.read_bytes()) for path, mode in modes.items()}

    def capture(self, path, name="last", **inputs):
        return step("{ kind: Fs.Capture }", {"path": path, "within": ["data"], **inputs}, name)

    def undo(self, path, change, since="true", options="", **inputs):
        """Restores twice, as the repeat of an undo does."""
        compare = step("{ kind: Fs.Comparison }", f"{{ {CAPTURED}, drafts: '[.]tmp' }}", "compare")
        return self.outcome(self.capture(path, "capture", **inputs), shell("change", change), compare,
                            shell("since", since), restore("first", options), restore("last", options))

    def assert_undone(self, *arguments, **named):
        self.assertEqual(self.undo(*arguments, **named), {})
        self.assertEqual(self.tree(), self.began)


class Capturing(UndoTest):
    def test_a_path_is_resolved_as_far_as_it_exists(self):
        (self.data / "link").symlink_to("d")
        found = self.outcome(self.capture("link/none/../a"))
        self.assertEqual((found["path"], found["mode"], found["hash"]),
                         (str(self.data / "d/a"), 0o7751, hashlib.sha256(b"one\r\n\xff\0").hexdigest()))
        self.assertEqual(self.outcome(self.capture("link/x/y/"))["missing"],
                         [str(self.data / "d/x"), str(self.data / "d/x/y")])

    def test_nothing_outside_is_read(self):
        (self.data / "out").symlink_to(self.outside)
        for path in "../data-outside/a", str(self.outside / "a"), "out/a", "out/new", "~/a":
            self.assert_error(self.outcome(self.capture(path)), OUTSIDE, path)
            self.assert_error(self.outcome(self.capture("b", source=path)), OUTSIDE, path)
        self.assert_error(self.outcome(self.capture("a", within=["data/out"])), OUTSIDE)
        self.assert_error(self.outcome(self.capture("a", within=["none/root"])), "ERR_FILE_SYSTEM", "on this machine")

    def test_a_relative_path_with_two_meanings_is_refused(self):
        self.assert_error(self.outcome(self.capture("data/d/a")), "ERR_INVALID_INPUT", "give an absolute path")

    def test_what_could_not_be_restored_is_refused(self):
        os.mkfifo(self.data / "pipe")
        (self.data / "broken").symlink_to(self.outside / "none")
        for path in "pipe", "broken", "broken/a", "d/a/b":
            self.assert_error(self.outcome(self.capture(path)), "ERR_FILE_SYSTEM", path)
        os.truncate(self.data / "d/a", (15 << 20) + 1)
        self.assert_error(self.outcome(self.capture("d/a")), "ERR_FILE_TOO_LARGE", "15 MiB")


class Restoring(UndoTest):
    def test_bytes_modes_and_absence_come_back(self):
        for change in "rm d/a; printf new > d/a", "chmod 600 d/a", "rm d/a", "rm d/a; mkdir d/a":
            self.assert_undone("d/a", change)
        self.assert_undone("d/x/y/b", "mkdir -p d/x/y; touch d/x/y/b")
        self.assert_undone("d/x/y/z", "mkdir d/x")

    @unittest.skipUnless(os.getuid() == 0, "only root can give a file away")
    def test_the_owner_comes_back(self):
        os.chown(self.data / "d/a", 12, 34)
        self.undo("d/a", "rm d/a; touch d/a")
        status = (self.data / "d/a").stat()
        self.assertEqual((status.st_uid, status.st_gid), (12, 34))

    def test_only_a_new_draft_is_removed(self):
        self.assert_undone("d/a", "touch d/a.tmp")
        self.undo("d/a", "touch -d yesterday d/a.tmp")
        self.assertTrue((self.data / "d/a.tmp").exists())

    def test_a_later_change_is_kept_unless_forced(self):
        for since, phrase in [("echo x >> d/a", "content"), ("chmod 600 d/a", "mode"), ("rm d/a", "removed"),
                              ("ln -sf ../../data-outside/a d/a", "replaced")]:
            with self.subTest(since):
                self.setUp()
                self.assert_undone("d/a", "printf new > d/a", since, "force: true")
                self.assert_error(self.undo("d/a", "printf new > d/a", since), CHANGED, phrase)

    def test_not_even_force_follows_a_link_or_empties_a_directory(self):
        self.assert_error(self.undo("x/y", "mkdir -p x/y", "touch x/kept", "force: true"), CHANGED, "'kept'")
        self.assertTrue((self.data / "x/y").is_dir())
        error = self.undo("d/a", "printf new > d/a", "mv d e; ln -s ../data-outside d", "force: true")
        self.assert_error(error, CHANGED, "on the way")
        self.assertEqual((self.outside / "a").read_text(), "new")

    def test_a_file_that_left_with_its_directory_is_not_taken_for_removed(self):
        self.assert_error(self.undo("d/b", "touch d/b", "mv d e"), CHANGED, "on the way")

    def test_a_dry_run_changes_nothing(self):
        self.assertEqual(self.undo("d/a", "printf new > d/a", options="dryRun: true"), {})
        self.assertEqual((self.data / "d/a").read_text(), "new")


class MovingBack(UndoTest):
    def test_what_a_move_replaced_comes_back_too(self):
        (self.data / "empty").mkdir(0o705)
        (self.data / "b").write_text("replaced")
        self.began = self.tree()
        for source, path in ("d", "e"), ("d", "empty"), ("d/a", "b"):
            self.assert_undone(path, f"mv -T {source} {path}", source=source)

    def test_a_change_inside_refuses_it_unless_forced(self):
        self.assert_error(self.undo("e", "mv d e", "sed -i s/one/two/ e/a", source="d"), CHANGED, "since it was moved")
        self.assertEqual(self.undo("d", "mv e d", "touch d/b", source="e", options="dryRun: true, force: true"), {})

    def test_it_overwrites_nothing(self):
        error = self.undo("b", "mv d/a b", "printf new > d/a", "force: true", source="d/a")
        self.assert_error(error, CHANGED, "put there")
        self.assertEqual((self.data / "d/a").read_text(), "new")


if __name__ == "__main__":
    unittest.main()
