package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
)

const tagKey = starlark.String("$ebb")

// A decoder reads tokens, since a Go map would lose the order of an object's keys.
type decoder struct {
	tokens  *json.Decoder
	streams []int64
}

// decode refuses a value that has streams, and names them for the caller to release.
func decode(encoded json.RawMessage) (value starlark.Value, streams []int64, err error) {
	if encoded == nil {
		return starlark.None, nil, nil
	}
	d := decoder{tokens: json.NewDecoder(bytes.NewReader(encoded))}
	d.tokens.UseNumber()
	value, err = d.value()
	if err == nil && d.streams != nil {
		err = errors.New("a Starlark script cannot read a stream: collect it first")
	}
	return value, d.streams, err
}

func (d *decoder) value() (starlark.Value, error) {
	token, err := d.tokens.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case bool:
		return starlark.Bool(token), nil
	case string:
		return starlark.String(token), nil
	case json.Number:
		if strings.ContainsAny(token.String(), ".eE") {
			return parseFloat(token.String())
		}
		return parseInt(token.String())
	case json.Delim:
		if token == '[' {
			return d.list()
		}
		return d.object()
	}
	return starlark.None, nil
}

// rest reads to the end of a list or an object, whose keys and values come in turn.
func (d *decoder) rest() ([]starlark.Value, error) {
	var items []starlark.Value
	for d.tokens.More() {
		item, err := d.value()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := d.tokens.Token()
	return items, err
}

func (d *decoder) list() (starlark.Value, error) {
	items, err := d.rest()
	return starlark.NewList(items), err
}

func (d *decoder) object() (starlark.Value, error) {
	items, err := d.rest()
	if err != nil {
		return nil, err
	}
	dict := starlark.NewDict(len(items) / 2)
	for i := 0; i < len(items); i += 2 {
		if err := dict.SetKey(items[i], items[i+1]); err != nil {
			return nil, err
		}
	}
	tag, isTagged, _ := dict.Get(tagKey)
	if !isTagged {
		return dict, nil
	}
	content, _, _ := dict.Get(starlark.String("v"))
	name, _ := starlark.AsString(tag)
	return d.tagged(name, content)
}

func (d *decoder) tagged(tag string, content starlark.Value) (starlark.Value, error) {
	text, _ := starlark.AsString(content)
	switch tag {
	case "int":
		return parseInt(text)
	case "float":
		return parseFloat(text)
	case "object":
		return starlark.Call(&starlark.Thread{}, starlark.Universe["dict"], starlark.Tuple{content}, nil)
	case "bytes", "time", "duration":
		return newOpaque(tag, content)
	case "stream":
		var number int64
		err := starlark.AsInt(content, &number)
		d.streams = append(d.streams, number)
		return starlark.None, err
	}
	return nil, fmt.Errorf("a value has the tag `%s`, which ebb-starlark cannot read", tag)
}

func parseInt(text string) (starlark.Value, error) {
	number, isValid := new(big.Int).SetString(text, 10)
	if !isValid {
		return nil, fmt.Errorf("%q is not an integer", text)
	}
	return starlark.MakeBigInt(number), nil
}

func parseFloat(text string) (starlark.Value, error) {
	number, err := strconv.ParseFloat(text, 64)
	return starlark.Float(number), err
}
