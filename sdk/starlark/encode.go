package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"go.starlark.net/starlark"
)

const (
	maxDepth = 100
	maxParts = 1 << 25
	maxBytes = 511 << 20 // A line may have 512 MiB, and the value is not all of it.
	maxExact = 1<<53 - 1
)

// An encoder writes the JSON itself, since a Go map would lose the order of a dict's keys.
// A depth counts the levels of that JSON.
type encoder struct {
	bytes.Buffer
	parts     int
	enclosing []starlark.Value
}

func encode(value starlark.Value) (json.RawMessage, error) {
	var e encoder
	err := e.value(value, 0)
	return e.Bytes(), err
}

func refusal(what string) error {
	return fmt.Errorf("a manifest has no value for %s", what)
}

func (e *encoder) value(value starlark.Value, depth int) error {
	if err := e.write(value, depth); err != nil {
		return err
	}
	if e.parts++; e.parts > maxParts {
		return limitExceeded("a value has more than %d parts", maxParts)
	}
	if e.Len() > maxBytes {
		return limitExceeded("a value takes more than %d MiB as JSON", maxBytes>>20)
	}
	return nil
}

func (e *encoder) write(value starlark.Value, depth int) error {
	if depth > maxDepth {
		return limitExceeded("a value nests more than %d levels deep", maxDepth)
	}
	switch value := value.(type) {
	case starlark.NoneType:
		e.WriteString("null")
	case starlark.Bool:
		e.WriteString(strconv.FormatBool(bool(value)))
	case starlark.String:
		quoted, err := json.Marshal(string(value))
		e.Write(quoted)
		return err
	case starlark.Int:
		return e.int(value)
	case starlark.Float:
		e.float(float64(value))
	case opaque:
		e.tagged(value.tag, value.content)
	case *starlark.Dict:
		return e.inside(value, func() error { return e.dict(value, depth) })
	case *starlark.List:
		return e.inside(value, func() error { return e.list(value, depth) })
	case starlark.Iterable:
		return e.list(value, depth)
	default:
		return refusal("a " + value.Type())
	}
	return nil
}

// inside is for lists and dicts, since every cycle passes through one.
func (e *encoder) inside(container starlark.Value, write func() error) error {
	for _, outer := range e.enclosing {
		if outer == container {
			return refusal("a cycle")
		}
	}
	e.enclosing = append(e.enclosing, container)
	err := write()
	e.enclosing = e.enclosing[:len(e.enclosing)-1]
	return err
}

func (e *encoder) tagged(tag, content string) {
	fmt.Fprintf(e, `{"$ebb":"%s","v":%s}`, tag, content)
}

func (e *encoder) int(number starlark.Int) error {
	signed, isSigned := number.Int64()
	_, isUnsigned := number.Uint64()
	switch {
	case isSigned && -maxExact <= signed && signed <= maxExact:
		e.WriteString(number.String())
	case isSigned || isUnsigned:
		e.tagged("int", strconv.Quote(number.String()))
	default:
		return refusal("an integer of more than 64 bits")
	}
	return nil
}

func (e *encoder) float(number float64) {
	text := strconv.FormatFloat(number, 'g', -1, 64)
	switch {
	case math.IsInf(number, 1):
		e.tagged("float", `"Infinity"`)
	case math.IsInf(number, -1):
		e.tagged("float", `"-Infinity"`)
	case math.IsNaN(number) || number == math.Trunc(number):
		e.tagged("float", strconv.Quote(text))
	default:
		e.WriteString(text)
	}
}

func (e *encoder) list(items starlark.Iterable, depth int) error {
	iterator := items.Iterate()
	defer iterator.Done()
	e.WriteByte('[')
	var item starlark.Value
	for separator := ""; iterator.Next(&item); separator = "," {
		e.WriteString(separator)
		if err := e.value(item, depth+1); err != nil {
			return err
		}
	}
	return e.WriteByte(']')
}

func (e *encoder) dict(dict *starlark.Dict, depth int) error {
	members := dict.Items()
	for _, member := range members {
		if _, isText := member[0].(starlark.String); !isText {
			return refusal("a dict with a key of the type " + member[0].Type() + ", since keys are text")
		}
	}
	if _, hasTagKey, _ := dict.Get(tagKey); hasTagKey {
		return e.pairs(members, depth)
	}
	e.WriteByte('{')
	for i, member := range members {
		if i > 0 {
			e.WriteByte(',')
		}
		if err := e.value(member[0], depth); err != nil {
			return err
		}
		e.WriteByte(':')
		if err := e.value(member[1], depth+1); err != nil {
			return err
		}
	}
	return e.WriteByte('}')
}

// pairs writes a dict that would otherwise be taken for a tag.
func (e *encoder) pairs(members []starlark.Tuple, depth int) error {
	pairs := make(starlark.Tuple, len(members))
	for i, member := range members {
		pairs[i] = member
	}
	e.WriteString(`{"$ebb":"object","v":`)
	if err := e.list(pairs, depth+1); err != nil {
		return err
	}
	return e.WriteByte('}')
}
