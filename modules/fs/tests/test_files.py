"""The kinds of `fs`, on a real directory."""
import base64
import hashlib
import os
import unittest

from ebb_calls import SECRET, CallTest, step
from ebb_changes import FAULT, UNKNOWN

SYSTEM = "ERR_FILE_SYSTEM"


def fs(kind, name="last", **inputs):
    return step(f"{{ kind: Fs.{kind}, cwd: data }}", inputs, name)


class FilesTest(CallTest):
    def setUp(self):
        super().setUp()
        self.data = self.folder / "data"
        self.data.mkdir()

    def seed(self, files):
        for name, content in files.items():
            (self.data / name).parent.mkdir(parents=True, exist_ok=True)
            (self.data / name).write_bytes(content)

    def files(self):
        return {str(path.relative_to(self.data)): path.read_bytes() for path in self.data.rglob("*") if path.is_file()}


class Content(FilesTest):
    def test_reading_gives_text_or_base64_and_the_size_in_bytes(self):
        self.seed({"a": b"\xc3\xa9\r\n\xff"})
        self.assertEqual(self.outcome(fs("File", path="a")), {"content": "é\r\n\ufffd", "size": 5})
        self.assertEqual(self.outcome(fs("File", path=str(self.data / "a"), encoding="base64"))["content"], "w6kNCv8=")

    def test_a_write_keeps_the_links_and_mode_of_its_file(self):
        self.seed({"a": b"a longer text"})
        (self.data / "a").chmod(0o600)
        (self.data / "link").symlink_to("a")
        self.assertEqual(self.outcome(fs("FileWrite", path="link", content="é")), {"bytesWritten": 2})
        self.assertEqual((self.files()["a"], (self.data / "a").stat().st_mode & 0o777), ("é".encode(), 0o600))

    def test_bytes_and_base64_as_tools_write_it(self):
        raw = bytes(range(256))
        for content in base64.encodebytes(raw), base64.urlsafe_b64encode(raw).rstrip(b"="):
            self.outcome(fs("FileWrite", path="x/y/a", content=content.decode(), encoding="base64", createParents=True))
            self.assertEqual(self.files(), {"x/y/a": raw})
        self.outcome(step("{ kind: Fs.FileWrite }", "{ path: data/b, content: !cel \"b'a!'\", encoding: base64 }"))
        self.assertEqual(self.files()["b"], b"a!")

    def test_an_edit_is_literal_and_leaves_other_bytes(self):
        self.seed({"a": b"\xef\xbb\xbf\xffaaa.\r\n.\r\n"})
        self.assertEqual(self.outcome(fs("FileEdit", path="a", oldString="aa", newString="$&")), {"replacements": 1})
        self.assertEqual(self.outcome(fs("FileEdit", path="a", oldString=".", newString="..", replaceAll=True)),
                         {"replacements": 2})
        self.assertEqual(self.files()["a"], b"\xef\xbb\xbf\xff$&a..\r\n..\r\n")

    def test_edits_at_the_same_time_are_all_kept(self):
        self.seed({"a": b"end"})
        edit = step("{ kind: Fs.FileEdit }", {"path": "data/a", "oldString": "end", "newString": "+end"})
        loop = f"{{ kind: Run.Iteration, collection: {list(range(50))}, concurrency: 50, steps: [{edit}] }}"
        self.outcome(step(loop, {}, "all"), "{ name: last, value: 0 }")
        self.assertEqual(self.files()["a"], b"+" * 50 + b"end")

    def test_bad_input_loses_nothing(self):
        self.seed({"a": b"x\r\nx\r\n"})
        good, bad = {"path": "a", "content": "new"}, {"path": "b", "content": "not base64!", "encoding": "base64"}
        for call, code, phrase in [
                (fs("FileEdit", path="a", oldString="x", newString=""), "ERR_EDIT_MISMATCH", "matches 2 times"),
                (fs("FileEdit", path="a", oldString="x\nx", newString=""), "ERR_EDIT_MISMATCH", "CRLF"),
                (fs("FileWrite", path="a\0b", content=""), "ERR_INVALID_INPUT", "NUL"),
                (fs("TreeSync", write=[good, bad]), "ERR_INVALID_INPUT", "not base64"),
                (fs("TreeSync", write=[good], delete=["\0"]), "ERR_INVALID_INPUT", "NUL")]:
            with self.subTest(call):
                self.assert_error(self.outcome(call), code, phrase)
                self.assertEqual(self.files(), {"a": b"x\r\nx\r\n"})

    def test_what_would_never_end_or_fit_is_refused(self):
        os.mkfifo(self.data / "pipe")
        self.seed({"huge": b"", "a": b"x" * 30_000})
        os.truncate(self.data / "huge", (256 << 20) + 1)
        self.assert_error(self.outcome(fs("File", path="pipe")), SYSTEM, "not a regular file")
        self.assert_error(self.outcome(fs("FileWrite", path="pipe", content="x")), SYSTEM, "data/pipe")
        self.assert_error(self.outcome(fs("File", path="huge")), "ERR_FILE_TOO_LARGE", "256 MiB")
        grow = fs("FileEdit", path="a", oldString="x", newString="y" * 10_000, replaceAll=True)
        self.assert_error(self.outcome(grow), "ERR_FILE_TOO_LARGE")

    def test_errors_name_the_path_and_errno(self):
        self.seed({"d/a": b""})
        for call, errno in [(fs("File", path="no"), "ENOENT"), (fs("File", path="d"), "EISDIR"),
                            (fs("FileWrite", path="no/a", content=""), "ENOENT"),
                            (fs("DirectoryListing", path="d/a"), "ENOTDIR"),
                            (fs("DirectoryCreation", path="d"), "EEXIST"),
                            (fs("DirectoryCreation", path="no/d"), "ENOENT"),
                            (fs("DirectoryCreation", path="d/a", createParents=True), "EEXIST"),
                            (fs("FileRemoval", path="d"), "EISDIR"),
                            (fs("FileRemoval", path="no", recursive=True), "ENOENT")]:
            with self.subTest(call):
                error = self.outcome(call)
                self.assert_error(error, SYSTEM, "'data/", errno)
                self.assertEqual(error["data"], {"errno": errno})
        self.assert_error(self.outcome(fs("File", path="no")), SYSTEM, "no such file or directory")
        self.assert_error(self.outcome(fs("DirectoryCreation", path="d")), SYSTEM, "already exists")

    def test_no_secret_or_content_reaches_an_error_or_the_log(self):
        error = self.outcome(fs("FileWrite", "first", path=SECRET, content="confidential"),
                             fs("FileEdit", path=SECRET, oldString="confidential!", newString=""))
        self.assert_error(error, "ERR_EDIT_MISMATCH")
        self.assertIn("wrote a file", self.log)
        for text in SECRET, "confidential":
            self.assertNotIn(text, str(error) + self.log)


class Trees(FilesTest):
    def test_a_listing_is_sorted_and_follows_no_link(self):
        self.seed({"t/b": b"12", "t/a/c": b"1"})
        (self.data / "t/loop").symlink_to(".")
        entries = self.outcome(fs("DirectoryListing", path="./t/", recursive=True))["entries"]
        self.assertEqual([(each["name"], each["path"], each["type"]) for each in entries], [
            ("a", "t/a", "directory"), ("c", "t/a/c", "file"), ("b", "t/b", "file"), ("loop", "t/loop", "other")])
        self.assertEqual(entries[2]["size"], 2)
        self.assertEqual([each["path"] for each in self.outcome(fs("DirectoryListing"))["entries"]], ["t"])

    def test_a_listing_keeps_a_directory_with_its_entries_and_a_snapshot_sorts_whole_paths(self):
        self.seed({"a/z": b"", "a.txt": b""})
        entries = self.outcome(fs("DirectoryListing", recursive=True))["entries"]
        self.assertEqual([each["path"] for each in entries], ["a", "a/z", "a.txt"])
        self.assertEqual([each["path"] for each in self.outcome(fs("TreeSnapshot"))["files"]], ["a.txt", "a/z"])

    def test_a_snapshot_hashes_the_regular_files_that_are_not_excluded(self):
        kept = {"a": b"", "d/b": os.urandom(200_000)}
        self.seed({**kept, "d/.git/c": b"", "d/skip": b""})
        (self.data / "link").symlink_to("a")
        self.assertEqual(self.outcome(fs("TreeSnapshot", exclude=[".git", "skip"]))["files"],
                         [{"path": path, "hash": hashlib.sha256(data).hexdigest()} for path, data in kept.items()])

    def test_a_sync_writes_and_then_deletes(self):
        self.seed({"kept": b"1", "old/a/b": b""})
        writes = [{"path": "new/a", "content": "2"}, {"path": "brief", "content": ""}]
        self.assertEqual(self.outcome(fs("TreeSync", write=writes, delete=["old", "brief", "absent"])),
                         {"written": 2, "deleted": 3})
        self.assertEqual(self.files(), {"kept": b"1", "new/a": b"2"})

    def test_a_removal_follows_no_link(self):
        self.seed({"kept/a": b"", "tree/b": b""})
        for link in "tree/link", "link":
            (self.data / link).symlink_to(self.data / "kept")
        for path in "tree", "link/":
            self.assertEqual(self.outcome(fs("FileRemoval", path=path, recursive=True)), {"removed": True})
        self.assertEqual((self.files(), os.listdir(self.data)), ({"kept/a": b""}, ["kept"]))

    def test_a_timeout_ends_a_long_read(self):
        self.seed({"sparse": b""})
        os.truncate(self.data / "sparse", 1 << 40)
        self.assert_error(self.outcome(step("{ kind: Fs.TreeSnapshot }", {"path": "data"}, fields="timeout: 50")),
                          "ERR_STEP_TIMEOUT")


class InsideAnAction(FilesTest):
    def test_a_call_that_altered_nothing_has_failed(self):
        self.seed({"d/a": b"x"})
        for call in [fs("FileWrite", path="no/a", content=""), fs("FileWrite", path="d", content=""),
                     fs("DirectoryCreation", path="d"), fs("FileRemoval", path="d"),
                     fs("TreeSync", write=[{"path": "d/a/b", "content": ""}])]:
            with self.subTest(call):
                self.assertEqual(self.code_of_change(call), SYSTEM)
        self.assertEqual(self.code_of_change(fs("FileEdit", path="d/a", oldString="y", newString="")),
                         "ERR_EDIT_MISMATCH")
        self.assertEqual(self.code_of_change(fs("File", path="d/a"), FAULT), "INTERNAL_ERROR")

    def test_a_call_that_got_half_way_is_unknown(self):
        writes = [{"path": "a", "content": ""}, {"path": "a/b", "content": ""}]
        self.assertEqual(self.code_of_change(fs("TreeSync", write=writes)), UNKNOWN)
        self.assertEqual(self.code_of_change(fs("FileWrite", path="d/" + "x" * 300, content="", createParents=True)),
                         UNKNOWN)

    def test_a_failure_after_any_change_is_unknown(self):
        for call in [fs("FileWrite", path="a", content="x"), fs("FileEdit", path="a", oldString="x", newString="y"),
                     fs("DirectoryCreation", path="d"), fs("FileRemoval", path="a"),
                     fs("TreeSync", write=[{"path": "d/e/a", "content": ""}], delete=["d"])]:
            with self.subTest(call):
                self.assertEqual(self.code_of_change(call, FAULT), UNKNOWN)
        self.assertIsNone(self.code_of_change(fs("TreeSync", write=[{"path": "d/a", "content": ""}], delete=["d"])))


if __name__ == "__main__":
    unittest.main()
