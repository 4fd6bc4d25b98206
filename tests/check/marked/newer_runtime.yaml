kind: Telo.Application
metadata: {name: Newer}
requires: {telo: ">0.81.0"}  # error: MODULE_REQUIRES_NEWER_RUNTIME requires telo '>0.81.0'
fieldOfTheFuture: true
---
{kind: Not.Known, metadata: {name: ignored}}
