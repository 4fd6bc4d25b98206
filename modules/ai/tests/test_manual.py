"""The example that docs/agents.md begins with."""
import unittest

from ebb_changes import ChangeTest
from ebb_models import KEY, Models, says, wants
from ebb_support import ROOT


class Example(ChangeTest):
    def test_it_adds_tasks_and_takes_them_away(self):
        example = (ROOT / "docs/agents.md").read_text().split("```")[1].removeprefix("yaml")
        manifest = self.write("telo.yaml", example.replace("http://localhost:8080", self.partner.url))
        self.partner.script["tasks"] = [(201, {"content-type": "application/json"}, b'{"id": %d}' % n) for n in (1, 2)]
        models = Models.start_for(self)
        models.script = [wants(("addTask", {"title": "pack"}), ("addTask", {"title": "drive"})), says("Done.")]
        done = self.ebb("run", manifest, env={"OPENAI_BASE_URL": models.url, "OPENAI_API_KEY": KEY})
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(self.partner.paths, ["tasks", "tasks", "tasks/2", "tasks/1"])


if __name__ == "__main__":
    unittest.main()
