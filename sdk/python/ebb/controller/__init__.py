"""Controllers in Python: the classes behind a manifest's own kinds.

    class Controller:
        def __init__(self, config, ctx):
            self.factor = config["factor"]

        def invoke(self, inputs):
            return {"value": inputs["value"] * self.factor}
"""

from .._errors import EffectOutcomeUnknownError
from ._chains import Chain, Done, Performed
from ._contexts import Context, RootContext
from ._errors import InvokeError
from ._host import serve
from ._identities import Handle, OpenZone, ZoneEntry
from ._refs import Field, Ref
from ._resource_context import ResourceContext
from ._streams import Stream

__all__ = [
    "Chain", "Context", "Done", "EffectOutcomeUnknownError", "Field", "Handle", "InvokeError", "OpenZone", "Performed",
    "Ref", "ResourceContext", "RootContext", "Stream", "ZoneEntry", "serve",
]
