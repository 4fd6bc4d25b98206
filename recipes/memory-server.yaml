# Undo for @modelcontextprotocol/server-memory, through its own tools. Its answers leave out what was there already
# and what went with an entity, so each action first reads the part of the graph that its call will change.
# It saves all of a call or none, so an error of its own proves that nothing has changed.
kind: Telo.Application
metadata: { name: Memory }
variables:
  graph: { env: MEMORY_FILE_PATH, type: string, default: "" }     # so that each graph has a history of its own
imports: { Effect: "ebb:effect", Proxy: "ebb:mcp-proxy", Run: "ebb:run" }
---
# This action and the next two capture the entities `names` as they are `before` and `after` the call, the `relations`
# that an undo must leave in place, and the `neighbours` that those lead to.
kind: Effect.Action
metadata: { name: createEntities }
id: create_entities
capture:
  invoke: !ref read
  output: !cel |
    cel.bind(taken, result.entities.map(e, e.name),
    cel.bind(added, inputs.entities.filter(e, !(e.name in taken)),
    cel.bind(names, distinct(added.map(e, e.name)), {
      'names': names,
      'before': [],
      'after': added.map(e, {'name': e.name, 'entityType': e.entityType, 'observations': e.observations}),
      'relations': result.relations.filter(r, r.from in names || r.to in names),
      'neighbours': []})))
resource: !cel "captured.names.map(name, {'type': 'entity', 'id': name})"
execute:
  invoke: !ref Proxy.call
  inputs: { name: create_entities, arguments: !cel inputs, cancellable: false }
  refused: !cel error.code in ['ERR_MCP_TOOL_ERROR', 'ERR_MCP_JSON_RPC_ERROR']
  verify:
    invoke: !ref read
    succeeded: !cel result.entities.filter(e, e.name in captured.names) == captured.after
    failed: !cel "!result.entities.exists(e, e.name in captured.names)"
    output: {}
    after: 200ms
recover:
  invoke: !ref restoreEntities
  inputs: { captured: !cel captured, force: !cel effect.conflict == 'force' }
  refused: !cel error.code == 'ERR_CHANGED_SINCE'
  idempotent: the server passes over what is there already, or gone
---
kind: Effect.Action
metadata: { name: deleteEntities }
id: delete_entities
capture:
  invoke: !ref read
  output: !cel |
    cel.bind(lost, result.entities.filter(e, e.name in inputs.entityNames),
    cel.bind(relations, result.relations.filter(r, r.from in inputs.entityNames || r.to in inputs.entityNames),
    cel.bind(ends, distinct(flatten(relations.map(r, [r.from, r.to]))), {
      'names': distinct(lost.map(e, e.name)),
      'before': lost,
      'after': [],
      'relations': relations,
      'neighbours': result.entities.map(e, e.name).filter(name, name in ends && !(name in inputs.entityNames))})))
resource: !cel |
  distinct(captured.names + flatten(captured.relations.map(r, [r.from, r.to]))).map(name, {'type': 'entity', 'id': name})
execute:
  invoke: !ref Proxy.call
  inputs: { name: delete_entities, arguments: !cel inputs, cancellable: false }
  refused: !cel error.code in ['ERR_MCP_TOOL_ERROR', 'ERR_MCP_JSON_RPC_ERROR']
  verify:
    invoke: !ref read
    succeeded: !cel |
      !result.entities.exists(e, e.name in captured.names) && !result.relations.exists(r, r in captured.relations)
    failed: !cel |
      captured.before.all(e, e in result.entities) && captured.relations.all(r, r in result.relations)
    output: {}
    after: 200ms
recover:
  invoke: !ref restoreEntities
  inputs: { captured: !cel captured, force: !cel effect.conflict == 'force' }
  refused: !cel error.code == 'ERR_CHANGED_SINCE'
  idempotent: the server passes over what is there already, or gone
---
kind: Effect.Action
metadata: { name: deleteRelations }
id: delete_relations
capture:
  invoke: !ref read
  output: !cel |
    cel.bind(named, inputs.relations.map(r, {'from': r.from, 'to': r.to, 'relationType': r.relationType}),
    cel.bind(lost, result.relations.filter(r, r in named),
    cel.bind(ends, flatten(lost.map(r, [r.from, r.to])), {
      'names': [],
      'before': [],
      'after': [],
      'relations': lost,
      'neighbours': result.entities.map(e, e.name).filter(name, name in ends)})))
resource: !cel "distinct(flatten(captured.relations.map(r, [r.from, r.to]))).map(name, {'type': 'entity', 'id': name})"
execute:
  invoke: !ref Proxy.call
  inputs: { name: delete_relations, arguments: !cel inputs, cancellable: false }
  refused: !cel error.code in ['ERR_MCP_TOOL_ERROR', 'ERR_MCP_JSON_RPC_ERROR']
  verify:
    invoke: !ref read
    succeeded: !cel "!captured.relations.exists(r, r in result.relations)"
    failed: !cel captured.relations.all(r, r in result.relations)
    output: {}
    after: 200ms
recover:
  invoke: !ref restoreEntities
  inputs: { captured: !cel captured, force: !cel effect.conflict == 'force' }
  refused: !cel error.code == 'ERR_CHANGED_SINCE'
  idempotent: the server passes over what is there already, or gone
---
# It captures the relations that are new. One has no content that could change since, so its undo is never refused.
kind: Effect.Action
metadata: { name: createRelations }
id: create_relations
capture:
  invoke: !ref read
  output: !cel |
    inputs.relations.map(r, {'from': r.from, 'to': r.to, 'relationType': r.relationType}).filter(r, !(r in result.relations))
resource: !cel "distinct(flatten(captured.map(r, [r.from, r.to]))).map(name, {'type': 'entity', 'id': name})"
execute:
  invoke: !ref Proxy.call
  inputs: { name: create_relations, arguments: !cel inputs, cancellable: false }
  refused: !cel error.code in ['ERR_MCP_TOOL_ERROR', 'ERR_MCP_JSON_RPC_ERROR']
  verify:
    invoke: !ref read
    succeeded: !cel captured.all(r, r in result.relations)
    failed: !cel "!captured.exists(r, r in result.relations)"
    output: {}
    after: 200ms
recover:
  invoke: !ref Proxy.call
  inputs: { name: delete_relations, arguments: { relations: !cel captured } }
  idempotent: the server passes over what is gone
---
# This action and the next capture each `entity` that will change, and its observations `after` the call.
kind: Effect.Action
metadata: { name: addObservations }
id: add_observations
capture:
  invoke: !ref open
  inputs: { names: !cel "inputs.observations.map(o, o.entityName)" }
  output: !cel |
    result.entities.map(e, {
      'entity': e,
      'after': distinct(e.observations + flatten(inputs.observations.filter(o, o.entityName == e.name).map(o, o.contents)))
    }).filter(c, c.after != distinct(c.entity.observations))
resource: !cel "captured.map(c, {'type': 'entity', 'id': c.entity.name})"
execute:
  invoke: !ref Proxy.call
  inputs: { name: add_observations, arguments: !cel inputs, cancellable: false }
  refused: !cel error.code in ['ERR_MCP_TOOL_ERROR', 'ERR_MCP_JSON_RPC_ERROR']
  verify:
    invoke: !ref compareObservations
    inputs: { captured: !cel captured }
    succeeded: !cel result.each.all(c, c.isAsAfter)
    failed: !cel result.each.all(c, c.isAsBefore)
    output: {}
    after: 200ms
recover:
  invoke: !ref restoreObservations
  inputs: { captured: !cel captured, force: !cel effect.conflict == 'force' }
  refused: !cel error.code == 'ERR_CHANGED_SINCE'
  idempotent: the server passes over what is there already, or gone
---
kind: Effect.Action
metadata: { name: deleteObservations }
id: delete_observations
capture:
  invoke: !ref open
  inputs: { names: !cel "inputs.deletions.map(d, d.entityName)" }
  output: !cel |
    result.entities.map(e, {
      'entity': e,
      'after': distinct(e.observations).filter(o, !inputs.deletions.exists(d, d.entityName == e.name && o in d.observations))
    }).filter(c, c.after != distinct(c.entity.observations))
resource: !cel "captured.map(c, {'type': 'entity', 'id': c.entity.name})"
execute:
  invoke: !ref Proxy.call
  inputs: { name: delete_observations, arguments: !cel inputs, cancellable: false }
  refused: !cel error.code in ['ERR_MCP_TOOL_ERROR', 'ERR_MCP_JSON_RPC_ERROR']
  verify:
    invoke: !ref compareObservations
    inputs: { captured: !cel captured }
    succeeded: !cel result.each.all(c, c.isAsAfter)
    failed: !cel result.each.all(c, c.isAsBefore)
    output: {}
    after: 200ms
recover:
  invoke: !ref restoreObservations
  inputs: { captured: !cel captured, force: !cel effect.conflict == 'force' }
  refused: !cel error.code == 'ERR_CHANGED_SINCE'
  idempotent: the server passes over what is there already, or gone
---
# The whole graph, since `open_nodes` leaves out some relations. Older servers give only text, with more fields.
kind: Run.Sequence
metadata: { name: read }
steps:
  - { name: call, invoke: !ref Proxy.call, inputs: { name: read_graph } }
  - { name: graph, value: !cel "parseJson(steps.call.result.content[0].text)" }
outputs:
  entities: !cel "steps.graph.result.entities.map(e, {'name': e.name, 'entityType': e.entityType, 'observations': e.observations})"
  relations: !cel "steps.graph.result.relations.map(r, {'from': r.from, 'to': r.to, 'relationType': r.relationType})"
---
# One call can make two entities of one name. Observations then go to the first.
kind: Run.Sequence
metadata: { name: open }
steps:
  - { name: call, invoke: !ref Proxy.call, inputs: { name: open_nodes, arguments: !cel inputs } }
  - { name: all, value: !cel "parseJson(steps.call.result.content[0].text).entities" }
outputs:
  entities: !cel distinct(steps.all.result.map(e, e.name)).map(name, steps.all.result.filter(e, e.name == name)[0])
---
# To delete an entity is to delete its relations, so one that someone has added since is a conflict too.
# Without `force`, as a check calls it, this is a dry run.
kind: Run.Sequence
metadata: { name: restoreEntities }
steps:
  - { name: now, invoke: !ref read }
  - name: unwanted
    value: !cel steps.now.result.entities.filter(e, e.name in inputs.captured.names && !(e in inputs.captured.before))
  - { name: toDelete, value: !cel "steps.unwanted.result.map(e, e.name)" }
  - name: changed
    value: !cel |
      cel.bind(present, steps.now.result.entities.map(e, e.name),
      cel.bind(newRelations, steps.now.result.relations.filter(r,
          (r.from in steps.toDelete.result || r.to in steps.toDelete.result) && !(r in inputs.captured.relations)),
        steps.unwanted.result.filter(e, !(e in inputs.captured.after)).map(e, e.name + ' has changed since') +
        newRelations.map(r, [r.from, r.relationType, r.to, 'has been added since'].join(' ')) +
        inputs.captured.neighbours.filter(name, !(name in present)).map(name, name + ' has been deleted since')))
  - name: conflict
    if: !cel steps.changed.result != [] && !inputs.?force.orValue(false)
    then: [{ name: refuse, throw: { code: ERR_CHANGED_SINCE, message: !cel "steps.changed.result[0]" } }]
  - name: undo
    if: !cel has(inputs.force)
    then:
      - name: delete
        when: !cel steps.toDelete.result != []
        invoke: !ref Proxy.call
        inputs: { name: delete_entities, arguments: { entityNames: !cel steps.toDelete.result } }
      - name: create
        when: !cel inputs.captured.before != []
        invoke: !ref Proxy.call
        inputs: { name: create_entities, arguments: { entities: !cel inputs.captured.before } }
      - name: relate
        when: !cel inputs.captured.relations != []
        invoke: !ref Proxy.call
        inputs: { name: create_relations, arguments: { relations: !cel inputs.captured.relations } }
---
# The `marker` is an observation that an entity has only while its undo is half done.
kind: Run.Sequence
metadata: { name: compareObservations }
steps:
  - { name: marker, value: Ebb is putting these observations back in their order. }
  - { name: now, invoke: !ref open, inputs: { names: !cel "inputs.captured.map(c, c.entity.name)" } }
outputs:
  marker: !cel steps.marker.result
  each: !cel |
    inputs.captured.map(c,
      cel.bind(before, c.entity.observations,
      cel.bind(found, steps.now.result.entities.filter(e, e.name == c.entity.name),
      cel.bind(now, flatten(found.map(e, e.observations)),
      cel.bind(unmarked, now.filter(o, o != steps.marker.result),
      cel.bind(isInOrder, now.filter(o, o in before) == before, {
        'entity': c.entity,
        'isPresent': found != [],
        'isAsBefore': found != [] && now == before,
        'isAsAfter': found != [] && distinct(now) == c.after,
        'isHalfRestored': now != unmarked && (unmarked in [[], before] || distinct(unmarked) == c.after),
        'needsMarker': now != unmarked || !isInOrder,
        'toDelete': isInOrder ? c.after.filter(o, !(o in before)) : before + c.after}))))))
---
# The server only appends, so to give observations back in their order, all are deleted and then added again.
# The marker tells an entity that was left empty in between from one that someone has emptied.
# Without `force`, as a check calls it, this is a dry run.
kind: Run.Sequence
metadata: { name: restoreObservations }
steps:
  - { name: now, invoke: !ref compareObservations, inputs: { captured: !cel inputs.captured } }
  - { name: marked, value: !cel "steps.now.result.each.filter(c, c.needsMarker).map(c, c.entity.name)" }
  - { name: changed, value: !cel "steps.now.result.each.filter(c, !c.isAsBefore && !c.isAsAfter && !c.isHalfRestored)" }
  - name: conflict
    if: !cel steps.changed.result != [] && !inputs.?force.orValue(false)
    then:
      - name: refuse
        throw: { code: ERR_CHANGED_SINCE, message: "${{ steps.changed.result[0].entity.name }} has changed since" }
  - name: undo
    if: !cel has(inputs.force)
    then:
      - name: recreate
        when: !cel steps.now.result.each.exists(c, !c.isPresent)
        invoke: !ref Proxy.call
        inputs: { name: create_entities, arguments: { entities: !cel "inputs.captured.map(c, c.entity)" } }
      - name: mark
        when: !cel steps.marked.result != []
        invoke: !ref Proxy.call
        inputs:
          name: add_observations
          arguments:
            observations: !cel "steps.marked.result.map(name, {'entityName': name, 'contents': [steps.now.result.marker]})"
      - name: delete
        invoke: !ref Proxy.call
        inputs:
          name: delete_observations
          arguments:
            deletions: !cel "steps.now.result.each.map(c, {'entityName': c.entity.name, 'observations': c.toDelete})"
      - name: add
        invoke: !ref Proxy.call
        inputs:
          name: add_observations
          arguments:
            observations: !cel "inputs.captured.map(c, {'entityName': c.entity.name, 'contents': c.entity.observations})"
      - name: unmark
        when: !cel steps.marked.result != []
        invoke: !ref Proxy.call
        inputs:
          name: delete_observations
          arguments:
            deletions: !cel "steps.marked.result.map(name, {'entityName': name, 'observations': [steps.now.result.marker]})"
---
# The checks, by which a dry run of ebb_undo foretells a refusal.
{ kind: Run.Sequence, metadata: { name: createEntitiesCheck }, steps: [{ name: dryRun, invoke: !ref restoreEntities, inputs: !cel inputs }] }
---
{ kind: Run.Sequence, metadata: { name: deleteEntitiesCheck }, steps: [{ name: dryRun, invoke: !ref restoreEntities, inputs: !cel inputs }] }
---
{ kind: Run.Sequence, metadata: { name: deleteRelationsCheck }, steps: [{ name: dryRun, invoke: !ref restoreEntities, inputs: !cel inputs }] }
---
{ kind: Run.Sequence, metadata: { name: addObservationsCheck }, steps: [{ name: dryRun, invoke: !ref restoreObservations, inputs: !cel inputs }] }
---
{ kind: Run.Sequence, metadata: { name: deleteObservationsCheck }, steps: [{ name: dryRun, invoke: !ref restoreObservations, inputs: !cel inputs }] }
