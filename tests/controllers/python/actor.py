"""The Actor in Python: it plays the scripts and chains of its config. ../acts.py says what each act means."""
import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path

from ebb.controller import Done, InvokeError, ResourceContext


class Actor:
    def __init__(self, config, ctx):
        self.config = config
        self.scene = Scene(config, ctx)
        self.teardown_priority = config.get("priority", 0)
        self.scene.play(config.get("create", []))

    def init(self, ctx):
        self.scene.play(self.config.get("beforeInit", []))
        return self.scene.chain(self.config.get("init", []))

    def run(self, ctx):
        self.scene.play(self.config.get("beforeRun", []))
        return self.scene.chain(self.config.get("run", []))

    def invoke(self, inputs, context):
        return self.scene.knowing(invoke=context).play(self.config.get("invoke", []), inputs)

    def provide(self):
        return self.scene.play(self.config.get("provide", []))

    def snapshot(self):
        return self.config.get("published", {})


class Outdated:
    def __init__(self, config, ctx):
        self.log = ctx.log

    def teardown(self):
        self.log.info("note", {"json": '"teardown"'})


@dataclass(frozen=True)
class Scene:
    """Where a script is played. Its `contexts` have the names that an act's `on` has for them."""

    config: dict
    ctx: ResourceContext
    disposals: dict = field(default_factory=dict)
    sessions: dict = field(default_factory=dict)
    contexts: dict = field(default_factory=dict)
    pool: ThreadPoolExecutor = field(default_factory=ThreadPoolExecutor)

    def knowing(self, **contexts):
        return replace(self, contexts={**self.contexts, **contexts})

    def play(self, script, value=None):
        for act in script:
            cue = Cue(self, self.ctx, act, value)
            if act["verb"] in VERBS_THAT_GIVE:
                value = VERBS_THAT_GIVE[act["verb"]](cue)
            else:
                OTHER_VERBS[act["verb"]](cue)
        return value

    def chain(self, steps):
        chain = None
        for step in steps:
            body = self.iterator_form(step) if "steps" in step else self.single_form(step)
            chain = (chain or self.ctx).effect(step["reason"], body)
        return chain

    def inverse_of(self, step, result):
        return (lambda: self.play(step["undo"], result)) if "undo" in step else None

    def single_form(self, step):
        def body(previous):
            result = self.play(step["script"], previous)
            return Done(result, self.inverse_of(step, result)) if "undo" in step else result

        return body

    def iterator_form(self, iterator):
        def body(value):
            try:
                for step in iterator["steps"]:
                    value = self.play(step["script"], value)
                    if inverse := self.inverse_of(step, value):
                        yield inverse
                return value
            finally:
                self.play(iterator["always"])

        return body


@dataclass(frozen=True)
class Cue:
    """One act, about to be played."""

    scene: Scene
    ctx: ResourceContext
    act: dict
    value: object

    @property
    def field(self):
        return self.scene.config[self.act["field"]]

    @property
    def signal_file(self):
        return Path(self.ctx.directory, self.act["name"])

    @property
    def context(self):
        """None for the ambient one."""
        on = self.act.get("on")
        return self.ctx.root_context() if on == "root" else on and self.scene.contexts[on]

    def play_script(self):
        return self.scene.play(self.act["script"], self.value)


def describe(entry):
    return entry and asdict(entry)


def pick(cue):
    member = cue.value
    for key in cue.act["path"]:
        member = member.get(key)
    return member


def fail(cue):
    if "code" not in cue.act:
        raise RuntimeError(cue.act["message"])
    raise InvokeError(cue.act["code"], cue.act["message"], cue.act.get("data"))


def caught(cue):
    try:
        return cue.play_script()
    except InvokeError as error:
        return {"code": error.code, "message": error.message, "data": error.data}


def ensure(cue):
    try:
        return cue.play_script()
    finally:
        cue.scene.play(cue.act["always"])


def wait_for(cue):
    while not cue.signal_file.exists():
        cue.ctx.context.sleep(0.005)


def unless(cue):
    if not cue.signal_file.exists():
        cue.play_script()


def queued(cue):
    job = cue.scene.pool.submit(cue.play_script)
    cue.scene.play(cue.act["meanwhile"], cue.value)
    return job.result()


def call_until(cue):
    root = cue.ctx.root_context()

    def cancel_at_the_signal():
        wait_for(cue)
        root.cancel("It is no longer wanted")

    cue.ctx.run_detached(cancel_at_the_signal)
    return cue.field.invoke(cue.value, root)


def perform(cue):
    performed = cue.scene.chain(cue.act["chain"]).perform()
    cue.scene.disposals[cue.act["name"]] = performed.dispose
    return performed.result


def hold(cue):
    cue.scene.disposals[cue.act["name"]] = cue.ctx.acquire_hold()


def zone(cue):
    def body(context, entry):
        return cue.scene.knowing(zone=context).play(cue.act["script"], describe(entry))

    return cue.ctx.with_zone(cue.act["field"], body, cue.context)


def own_zone(cue):
    return cue.ctx.zones_for(cue.ctx.self)[0].id


def remember(cue):
    cue.scene.sessions[own_zone(cue)] = cue.value


def produce(cue):
    try:
        for item in cue.act["items"]:
            yield cue.scene.play(cue.act["each"], item)
    finally:
        cue.scene.play(cue.act["always"])


def forward(cue):
    for item in cue.value["input"]:
        yield item


def consume(cue):
    stream = cue.value["input"]
    for item in islice(stream, cue.act.get("limit")):
        cue.scene.play(cue.act["each"], item)
    stream.close()


VERBS_THAT_GIVE = {
    "give": lambda cue: cue.act["value"],
    "pick": pick,
    "caught": caught,
    "ensure": ensure,
    "queued": queued,
    "config": lambda cue: cue.field,
    "evaluate": lambda cue: cue.field({"inputs": cue.value}),
    "runSteps": lambda cue: cue.field({"inputs": cue.value}),
    "self": lambda cue: describe(cue.ctx.self),
    "handle": lambda cue: describe(cue.field.handle()),
    "call": lambda cue: cue.field.invoke(cue.value, cue.context),
    "callUntil": call_until,
    "provided": lambda cue: cue.field.provide(),
    "snapshot": lambda cue: cue.field.snapshot(),
    "perform": perform,
    "zone": zone,
    "require": lambda cue: describe(cue.ctx.require_zone(cue.act["field"], cue.context)),
    "find": lambda cue: describe(cue.ctx.find_zone(cue.act["field"], cue.context)),
    "zonesFor": lambda cue: [describe(entry) for entry in cue.ctx.zones_for(cue.field, cue.context)],
    "zoneAttributes": lambda cue: [{"entry": describe(each.entry), "attributes": dict(each.attributes)}
                                   for each in cue.ctx.zone_attributes(cue.context)],
    "recall": lambda cue: cue.scene.sessions[own_zone(cue)],
    "insideChange": lambda cue: cue.ctx.context.inside_change,
    "produce": lambda cue: {"output": produce(cue)},
    "forward": lambda cue: {"output": forward(cue)},
}

OTHER_VERBS = {
    "note": lambda cue: cue.ctx.log.info("note", {"json": json.dumps(cue.act.get("text", cue.value))}),
    "fail": fail,
    "signal": lambda cue: cue.signal_file.touch(),
    "waitFor": wait_for,
    "unless": unless,
    "pause": lambda cue: time.sleep(cue.act["milliseconds"] / 1000),
    "log": lambda cue: getattr(cue.ctx.log, cue.act["level"])(cue.act["message"], cue.value),
    "emit": lambda cue: cue.ctx.emit(cue.act["event"], cue.value),
    "setStatus": lambda cue: cue.ctx.set_status(cue.value),
    "start": lambda cue: cue.field.run(),
    "describe": lambda cue: cue.scene.chain(cue.act["chain"]),
    "hold": hold,
    "dispose": lambda cue: cue.scene.disposals[cue.act["name"]](),
    "detach": lambda cue: cue.ctx.run_detached(cue.play_script),
    "remember": remember,
    "markApplied": lambda cue: (cue.context or cue.ctx.context).mark_applied(),
    "consume": consume,
}
