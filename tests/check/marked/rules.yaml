kind: Telo.Application
metadata: {name: Rules}
---
kind: Telo.Definition
metadata: {name: Menu}
capability: Telo.Invocable
schema:
  properties:
    title: {type: string}
    dishes: {type: object, x-telo-eval: compile}
  x-telo-resource-rules:
    - {in: /dishes, condition: !cel "this.price > 0 || key == 'water'", code: FREE, message: is free.}
    - {condition: !cel "has(self.title)", code: UNTITLED, message: has no title., severity: warning}
  x-telo-referrer-rules:
    - {referrer: Self.Cafe, condition: !cel "has(referrer.licence)", code: UNLICENSED, message: needs a licence.}
---
kind: Telo.Definition
metadata: {name: Cafe}
capability: Telo.Invocable
schema:
  properties:
    licence: {type: string}
    menu: {x-telo-ref: {kind: Self.Menu, use: dependency}}
---
kind: Self.Menu
metadata: {name: lunch}  # warning: RESOURCE_RULE_VIOLATED has no title.
dishes:
  water: {price: 0}
  soup: {price: 0}  # error: RESOURCE_RULE_VIOLATED at 'dishes.soup': is free.
  fish: {price: !cel "1 - 1"}
---
{kind: Self.Cafe, metadata: {name: legal}, menu: !ref lunch, licence: A1}
---
{kind: Self.Cafe, metadata: {name: shady}, menu: !ref lunch}  # error: REFERRER_RULE_VIOLATED required by Rules.Menu
---
kind: Telo.Definition
metadata: {name: Faulty}
capability: Telo.Invocable
schema:
  properties: {title: {type: string}}
  x-telo-resource-rules:
    - {condition: "true", code: MUTE}  # error: RESOURCE_RULE_INVALID 'message'
    - {condition: "nowMillis() > 0", code: LATE, message: m}  # error: RESOURCE_RULE_INVALID non-deterministic
    - {in: /title, condition: "true", code: FLAT, message: m}  # error: RESOURCE_RULE_INVALID not a collection
    - {condition: "self.absent", code: BLIND, message: m}  # error: RESOURCE_RULE_INVALID failed to evaluate
  x-telo-referrer-rules:
    - {referrer: Self.Bar, condition: "true", code: C, message: m}  # error: REFERRER_RULE_INVALID names no kind
---
{kind: Self.Faulty, metadata: {name: faulty}}
