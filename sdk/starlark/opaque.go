package main

import (
	"encoding/json"
	"strconv"
	"time"

	"go.starlark.net/starlark"
)

// An opaque is bytes, a time or a duration, for which this Starlark has no type.
// A script can test two for equality, turn one into text, and give it back unchanged.
type opaque struct {
	tag     string
	content string // as JSON
	text    string
}

func newOpaque(tag string, content starlark.Value) (starlark.Value, error) {
	encoded, err := encode(content)
	if err != nil {
		return nil, err
	}
	text, isText := starlark.AsString(content)
	if !isText {
		var parts [2]int64
		err = json.Unmarshal(encoded, &parts)
		text = timeAsText(tag, parts[0], parts[1])
	}
	return opaque{tag, string(encoded), text}, err
}

func timeAsText(tag string, seconds, nanoseconds int64) string {
	if tag == "time" {
		return time.Unix(seconds, nanoseconds).UTC().Format(time.RFC3339Nano)
	}
	// Not a time.Duration, which ends at 292 years.
	return strconv.FormatFloat(float64(seconds)+float64(nanoseconds)/1e9, 'f', -1, 64) + "s"
}

func (o opaque) String() string        { return o.text }
func (o opaque) Type() string          { return o.tag }
func (o opaque) Freeze()               {}
func (o opaque) Truth() starlark.Bool  { return o.text != "" }
func (o opaque) Hash() (uint32, error) { return starlark.String(o.content).Hash() }
