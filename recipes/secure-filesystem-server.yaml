# Undo for @modelcontextprotocol/server-filesystem. That server cannot delete, turns CRLF into LF and cannot read
# binary files, so Ebb looks at the disk itself: before each call, after it, and to undo it.
kind: Telo.Application
metadata: { name: Filesystem }
imports: { Collection: "ebb:collection", Effect: "ebb:effect", Fs: "ebb:fs", Proxy: "ebb:mcp-proxy", Run: "ebb:run" }
---
kind: Effect.Action
metadata: { name: writeFile }
id: write_file
inputType: { kind: Telo.JsonSchema, schema: { required: [path, content], properties: { content: { type: string } } } }
capture: { invoke: !ref capture, inputs: { path: !cel inputs.path } }
resource: { type: path, id: !cel captured.path }
execute:
  invoke: !ref change
  inputs:
    call: { name: write_file, arguments: !cel inputs, cancellable: false }
    captured: !cel captured
    mustChange: !cel captured.hash != sha256(inputs.content)
    hash: !cel sha256(inputs.content)
  output: !cel result.changes
  verify:
    invoke: !ref wasWritten
    inputs: { captured: !cel captured, text: !cel inputs.content }
    succeeded: !cel result.written
    failed: !cel "!result.changes.changed"
    output: !cel result.changes
    after: 200ms
recover:
  invoke: !ref restore
  inputs: { captured: !cel captured, output: !cel output, force: !cel effect.conflict == 'force' }
  refused: !cel error.code == 'ERR_CHANGED_SINCE'
  idempotent: what is restored already is passed over
---
kind: Effect.Action
metadata: { name: editFile }
id: edit_file
capture: { invoke: !ref capture, inputs: { path: !cel inputs.path } }
resource: { type: path, id: !cel captured.path }
execute:
  invoke: !ref change
  inputs:
    call: { name: edit_file, arguments: !cel inputs, cancellable: false }
    captured: !cel captured
    mustChange: !cel captured.type != 'file'
    isDryRun: !cel inputs.?dryRun.orValue(false) == true
  output: !cel result.changes
  verify:
    invoke: !ref wasEdited
    inputs: { captured: !cel captured, edits: !cel "inputs.?edits.orValue([])" }
    succeeded: !cel result.written && inputs.?dryRun.orValue(false) != true
    failed: !cel "!result.changes.changed || inputs.?dryRun.orValue(false) == true"
    output: !cel result.changes
    after: 200ms
recover:
  invoke: !ref restore
  inputs: { captured: !cel captured, output: !cel output, force: !cel effect.conflict == 'force' }
  refused: !cel error.code == 'ERR_CHANGED_SINCE'
  idempotent: what is restored already is passed over
---
kind: Effect.Action
metadata: { name: createDirectory }
id: create_directory
capture: { invoke: !ref capture, inputs: { path: !cel inputs.path } }
resource: !cel "captured.missing.map(path, {'type': 'path', 'id': path})"
execute:
  invoke: !ref change
  inputs:
    call: { name: create_directory, arguments: !cel inputs, cancellable: false }
    captured: !cel captured
    mustChange: !cel captured.type == 'absent'
  output: !cel result.changes
  verify:
    invoke: { kind: Fs.Comparison }
    inputs: { captured: !cel captured }
    succeeded: !cel captured.type == 'absent' && result.changed && result.type in ['directory', 'absent']
    failed: !cel captured.type != 'absent' || !result.changed
    after: 200ms
recover:
  invoke: !ref restore
  inputs: { captured: !cel captured, output: !cel output, force: !cel effect.conflict == 'force' }
  refused: !cel error.code == 'ERR_CHANGED_SINCE'
  idempotent: what is restored already is passed over
---
kind: Effect.Action
metadata: { name: moveFile }
id: move_file
capture: { invoke: !ref capture, inputs: { path: !cel inputs.destination, source: !cel inputs.source } }
resource: [{ type: path, id: !cel captured.source.path }, { type: path, id: !cel captured.path }]
execute:
  invoke: !ref change
  inputs:
    call: { name: move_file, arguments: !cel inputs, cancellable: false }
    captured: !cel captured
    mustChange: !cel captured.path != captured.source.path
  output: !cel result.changes
  verify:
    invoke: { kind: Fs.Comparison }
    inputs: { captured: !cel captured }
    succeeded: !cel result.moved
    failed: !cel "!result.changed"
    after: 200ms
recover:
  invoke: !ref restore
  inputs: { captured: !cel captured, output: !cel output, force: !cel effect.conflict == 'force' }
  refused: !cel error.code == 'ERR_CHANGED_SINCE'
  idempotent: what is restored already is passed over
---
# The client's roots decide them, so they may be others by the time of an undo.
kind: Run.Sequence
metadata: { name: allowed }
steps: [{ name: call, invoke: !ref Proxy.call, inputs: { name: list_allowed_directories } }]
outputs:
  folders: !cel steps.call.result.content[0].text.split('\n').filter(line, line.startsWith('/'))
---
# Records what is at `path`, and at `source` for a move. If this fails, the call is not sent.
kind: Run.Sequence
metadata: { name: capture }
steps:
  - { name: allowed, invoke: !ref allowed }
  - name: disk
    invoke: { kind: Fs.Capture }
    inputs:
      path: !cel inputs.path
      source: !cel inputs.?source.orValue(null)
      within: !cel steps.allowed.result.folders
  # For a missing name the server takes one that Unicode counts as equal. In ASCII, only K ; and ` have such twins.
  - { name: missing, value: !cel "steps.disk.result.missing[?0].orValue('')" }
  - name: askServer
    when: !cel steps.missing.result.matches('[^ -~]|[K;`]')
    try:
      - { name: twin, invoke: !ref Proxy.call, inputs: { name: get_file_info, arguments: { path: !cel steps.missing.result } } }
    catch: [{ name: noTwin, value: true }]
  - name: hasTwin
    if: !cel has(steps.twin)
    then:
      - name: refuse
        throw:
          code: ERR_INVALID_INPUT
          message: ${{ steps.missing.result }} has other Unicode code points on the disk; copy its name from a listing
outputs: !cel steps.disk.result
---
# Sends the call, and finds what it changed. Even one that fails may leave a new file or folder. Two cases are recorded
# so that their undo is refused:
# - A success `mustChange` the disk and did not, so the server has changed what Ebb cannot see.
# - The disk has changed as the call would not, as to another `hash`, so someone else has written meanwhile.
kind: Run.Sequence
metadata: { name: change }
steps:
  - name: send
    try: [{ name: answer, invoke: !ref Proxy.call, inputs: !cel inputs.call }]
    catch:
      - name: lost
        if: !cel "!(error.code in ['ERR_MCP_TOOL_ERROR', 'ERR_MCP_JSON_RPC_ERROR'])"
        then: [{ name: passOn, throw: { code: !cel error.code, message: !cel error.message } }]
  - { name: disk, invoke: { kind: Fs.Comparison }, inputs: { captured: !cel inputs.captured } }
  - name: unchanged
    if: !cel inputs.?isDryRun.orValue(false) || !steps.disk.result.changed && !(has(steps.answer) && inputs.mustChange)
    then: [{ name: nothingToUndo, throw: { code: NOTHING_CHANGED, message: the call changed nothing } }]
  - name: isItsWork
    value: !cel |
      cel.bind(now, steps.disk.result,
        has(steps.answer) ? now.hash == inputs.?hash.orValue(now.hash) : inputs.captured.type == 'absent')
outputs:
  changes: !cel "steps.isItsWork.result || !steps.disk.result.changed ? steps.disk.result : {}"
---
# After a lost answer: is the file as the call would leave it, at its end or half-way, with an empty file or a draft?
# If it has changed in any other way, someone else may have written it, and a person decides.
kind: Run.Sequence
metadata: { name: wasWritten }
steps:
  - name: disk
    invoke: { kind: Fs.Comparison }
    inputs: { captured: !cel inputs.captured, drafts: '\.[0-9a-f]{32}\.tmp' }
outputs:
  changes: !cel steps.disk.result
  written: !cel |
    cel.bind(now, steps.disk.result, now.changed && (
      now.hash == sha256(inputs.text) ||
      inputs.captured.type == 'absent' && now.hash == sha256('') ||
      inputs.captured.type == 'file' && now.hash == inputs.captured.hash && now.extras != []))
---
# The same, for edits that match exactly. The server also takes some that differ in their indentation.
kind: Run.Sequence
metadata: { name: wasEdited }
steps:
  - name: text
    invoke:
      kind: Collection.Fold
      collection: !cel inputs.edits
      initial: !cel string(inputs.captured.?content.orValue(b'')).replace('\r\n', '\n')
      accumulate: !cel acc.replace(item.oldText.replace('\r\n', '\n'), item.newText.replace('\r\n', '\n'), 1)
      value: !cel acc
    inputs: !cel inputs
  - { name: disk, invoke: !ref wasWritten, inputs: { captured: !cel inputs.captured, text: !cel steps.text.result } }
outputs: !cel steps.disk.result
---
# Without `force`, as a check calls it, this is a dry run.
kind: Run.Sequence
metadata: { name: restore }
steps:
  - { name: force, value: !cel inputs.?force.orValue(false) }
  - { name: allowed, invoke: !ref allowed }
  - name: outside
    value: !cel |
      cel.bind(c, inputs.captured, c.missing + [c.path, c.?source.path.orValue(c.path)]).filter(path,
        !steps.allowed.result.folders.exists(folder, (path + '/').startsWith(trimSuffix(folder, '/') + '/')))
  - name: outOfReach
    if: !cel steps.outside.result != [] && !steps.force.result
    then:
      - name: refusePath
        throw: { code: ERR_CHANGED_SINCE, message: "${{ steps.outside.result[0] }} is no longer in the server's allowed folders" }
  # There is no comparison if someone wrote during the call, or a person settled it. To force its undo is to take all
  # that is there for the call's.
  - name: now
    when: !cel "!inputs.output.?changed.hasValue() && steps.force.result"
    invoke: { kind: Fs.Comparison }
    inputs: { captured: !cel inputs.captured }
  - name: unseen
    if: !cel "!has(steps.now) && !inputs.output.?changed.orValue(false)"
    then:
      - name: refuse
        throw: { code: ERR_CHANGED_SINCE, message: "Ebb did not see what the call did to ${{ inputs.captured.path }}" }
  - name: disk
    invoke: { kind: Fs.Restore }
    inputs:
      captured: !cel inputs.captured
      changes: !cel "has(steps.now) ? steps.now.result : inputs.output"
      force: !cel steps.force.result
      dryRun: !cel "!has(inputs.force)"
---
# The checks, by which a dry run of ebb_undo foretells a refusal.
{ kind: Run.Sequence, metadata: { name: writeFileCheck }, steps: [{ name: dryRun, invoke: !ref restore, inputs: !cel inputs }] }
---
{ kind: Run.Sequence, metadata: { name: editFileCheck }, steps: [{ name: dryRun, invoke: !ref restore, inputs: !cel inputs }] }
---
{ kind: Run.Sequence, metadata: { name: createDirectoryCheck }, steps: [{ name: dryRun, invoke: !ref restore, inputs: !cel inputs }] }
---
{ kind: Run.Sequence, metadata: { name: moveFileCheck }, steps: [{ name: dryRun, invoke: !ref restore, inputs: !cel inputs }] }
