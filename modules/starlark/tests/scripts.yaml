kind: Telo.Application
metadata: { name: StarlarkTest }
imports:
  Assert: ebb:assert
  Run: ebb:run
  Starlark: ebb:starlark
targets: [!ref values, !ref language, !ref together]
---
kind: Starlark.Script
metadata: { name: echo }
code: |
  def run(input):
      return {"same": input, "keys": input.keys(), "shown": {key: [type(value), str(value)] for key, value in input.items()}}
---
kind: Run.Sequence
metadata: { name: values }
steps:
  - name: sent
    value:
      most: 9223372036854775807
      least: -9223372036854775808
      whole: !cel "2.0"
      infinite: !cel "double('-Infinity')"
      text: "é😀<\n"
      none: null
      data: { $ebb: int, v: "1" }
      bytes: !cel "b'abc'"
      at: !cel "timestamp('2020-01-02T03:04:05.000000006Z')"
      length: !cel "duration('-1.5s')"
  - { name: got, invoke: !ref echo, inputs: !cel steps.sent.result }
  - name: unchanged
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "[steps.got.result.same, type(steps.got.result.same.whole) == double]"
      expected: !cel "[steps.sent.result, true]"
  - name: ordered
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "[steps.got.result.keys, json(steps.got.result.same)]"
      expected: [[most, least, whole, infinite, text, none, data, bytes, at, length], !cel "json(steps.sent.result)"]
  - name: seen
    invoke: !ref Assert.equals
    inputs:
      actual: !cel steps.got.result.shown
      expected:
        most: [int, "9223372036854775807"]
        least: [int, "-9223372036854775808"]
        whole: [float, "2.0"]
        infinite: [float, -inf]
        text: [string, "é😀<\n"]
        none: [NoneType, None]
        data: [dict, '{"$ebb": "int", "v": "1"}']
        bytes: [bytes, YWJj]
        at: [time, "2020-01-02T03:04:05.000000006Z"]
        length: [duration, -1.5s]
---
kind: Starlark.Script
metadata: { name: price }
code: |
  PRICES = {"tea": 3, "cake": 4}

  def total(items):
      sum = 0
      for item in items:
          sum += PRICES[item]
      return sum

  def run(input):
      items = input["items"]
      items.append("tea")
      return total(items) * input["times"], set(items), range(2), 7 / 2
---
kind: Run.Sequence
metadata: { name: language }
steps:
  - { name: bill, invoke: !ref price, inputs: { items: [tea, cake], times: 1 } }
  - name: check
    invoke: !ref Assert.equals
    inputs: { actual: !cel steps.bill.result, expected: [10, [tea, cake], [0, 1], 3.5] }
---
kind: Run.Projection
metadata: { name: bills }
collection: !cel "range(200)"
concurrency: 50
steps:
  - { name: bill, invoke: !ref price, inputs: { items: [], times: !cel item } }
outputs: { total: !cel "steps.bill.result[0]" }
---
kind: Run.Sequence
metadata: { name: together }
steps:
  - { name: all, invoke: !ref bills }
  - name: check
    invoke: !ref Assert.equals
    inputs: { actual: !cel "steps.all.result.map(bill, bill.total)", expected: !cel "range(200).map(n, n * 3)" }
