"""What a case can tell the Actor to do. The Actor of each language maps these onto its own controller API.

A script is a list of acts. Each act takes a value and gives the next one its own or, unless it says that it gives
something, the same. The first takes the call's inputs. A `field` names a field of the resource. `on` chooses a
context other than the ambient one: "root", the one that "invoke" was given, or the one that "zone" handed over.
"""


def act(verb, **fields):
    return {"verb": verb, **{name: value for name, value in fields.items() if value is not None}}


# Values, notes and errors


def give(value):
    return act("give", value=value)


def pick(*path):
    """Gives a member of the value."""
    return act("pick", path=path)


def note(text=None):
    """Logs `text`, or else the value, for the case to read."""
    return act("note", text=text)


def fail(message, code=None, data=None):
    """Without a `code`, it throws the language's ordinary exception."""
    return act("fail", message=message, code=code, data=data)


def caught(*script):
    """Gives `{code, message, data}` of the error that the script ends in."""
    return act("caught", script=script)


def ensure(*script, always):
    """Gives what the script gives. `always` is its `finally`."""
    return act("ensure", script=script, always=always)


# Time. A signal is a file beside the manifest, so any instance, any language and the case itself can give one.


def signal(name):
    return act("signal", name=name)


def wait_for(name):
    """Throws if the context is cancelled."""
    return act("waitFor", name=name)


def unless(name, *script):
    """Plays the script if that signal has not been given."""
    return act("unless", name=name, script=script)


def pause(milliseconds):
    """No cancellation shortens it."""
    return act("pause", milliseconds=milliseconds)


def queued(*script, meanwhile=()):
    """Gives what the script gives on a worker that is older than the call. Only hosts have this act."""
    return act("queued", script=script, meanwhile=meanwhile)


def first_time(*script):
    return unless("been here", signal("been here"), *script)


# The resource itself


def log(level, message):
    """With the value as its attributes."""
    return act("log", level=level, message=message)


def emit(event):
    return act("emit", event=event)


def set_status():
    return act("setStatus")


def config(field):
    """Gives the field."""
    return act("config", field=field)


def evaluate(field):
    """Gives what the field's expressions make of the value, which they see as `inputs`."""
    return act("evaluate", field=field)


def run_steps(field):
    """The same for a list of steps."""
    return act("runSteps", field=field)


def handle(field=None):
    """Gives the handle of the field's target, or its own."""
    return act("handle", field=field) if field else act("self")


# Other resources


def call(field, on=None):
    """Gives the result."""
    return act("call", field=field, on=on)


def call_until(field, name):
    """Calls on a root context, which it cancels at that signal."""
    return act("callUntil", field=field, name=name)


def start(field):
    return act("start", field=field)


def provided(field):
    """Gives the provider's value."""
    return act("provided", field=field)


def snapshot(field):
    """Gives what CEL sees of the target."""
    return act("snapshot", field=field)


# Lifecycle effects. A chain is a list of steps.


def step(*script, undo=None, reason="a step"):
    """The single form. Its script takes the previous step's result, and `undo` its own."""
    return {"reason": reason, "script": script, **({"undo": undo} if undo else {})}


def iterator(*steps, always=()):
    """The iterator form. It yields the inverse of each of `steps` that has one, and `always` is its `finally`."""
    return {"reason": "an iterator", "steps": steps, "always": always}


def allocate(name):
    return step(note(f"+{name}"), undo=[note(f"-{name}")], reason=f"allocate {name}")


def allocate_for_good(name):
    """Its inverse refuses."""
    return step(note(f"+{name}"), undo=[note(f"-{name}"), fail(f"{name} is stuck", "STUCK")], reason=f"allocate {name}")


def describe(*chain):
    """Builds the chain, and drops it."""
    return act("describe", chain=chain)


def perform(*chain, name="performed"):
    """Gives the result, and keeps the `dispose` under `name`."""
    return act("perform", chain=chain, name=name)


def hold(name):
    """Keeps the hold's inverse under `name`."""
    return act("hold", name=name)


def dispose(name="performed"):
    """Calls what `perform` or `hold` kept."""
    return act("dispose", name=name)


def detach(*script):
    return act("detach", script=script)


# Zones


def zone(field, *script, on=None):
    """Opens the field's zone. The script takes its entry, and gives the result."""
    return act("zone", field=field, script=script, on=on)


def require(field="", on=None):
    """Gives the entry."""
    return act("require", field=field, on=on)


def find(field="", on=None):
    """Gives the entry, or null."""
    return act("find", field=field, on=on)


def zones_for(field, on=None):
    """Gives the entries that are correlated on the field's target."""
    return act("zonesFor", field=field, on=on)


def open_zones(on=None):
    """Gives `[{entry, attributes}]`."""
    return act("zoneAttributes", on=on)


def remember():
    """Keeps the value on this instance, keyed on the innermost zone that is correlated on it."""
    return act("remember")


def recall():
    """Gives what was kept for that zone."""
    return act("recall")


# The ledger


def inside_change():
    """Gives true or false."""
    return act("insideChange")


def mark_applied(on=None):
    return act("markApplied", on=on)


# Streams


def produce(items, each=(), always=()):
    """Gives `{output}`, a stream of what `each` makes of the items. `always` plays when it is over."""
    return act("produce", items=items, each=each, always=always)


def forward():
    """Gives `{output}`, a generator that loops over the value's `input`. Only hosts have this act."""
    return act("forward")


def consume(*each, limit=None):
    """Plays the script on each item of the value's `input`, and lets go of that stream after `limit` items."""
    return act("consume", each=each, limit=limit)
