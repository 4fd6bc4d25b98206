package main

import (
	"encoding/json"
	"errors"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
)

// What the interpreter's positions call a script.
const scriptFile = "code"

func init() { resolve.AllowSet = true }

// A script's globals are frozen, so any number of calls may run it at once.
type script struct {
	run *starlark.Function
}

func newThread(print func(string)) *starlark.Thread {
	return &starlark.Thread{
		Print: func(_ *starlark.Thread, text string) { print(text) },
		Load: func(*starlark.Thread, string) (starlark.StringDict, error) {
			return nil, errors.New("a script has no load(), since it reads no files")
		},
	}
}

// compile also runs the top level.
func compile(thread *starlark.Thread, code string) (*script, error) {
	globals, err := starlark.ExecFile(thread, scriptFile, strings.TrimPrefix(code, "\ufeff"), nil)
	if err != nil {
		return nil, err
	}
	run, isFunction := globals["run"].(*starlark.Function)
	if !isFunction {
		return nil, errors.New("the script must define a function `run(input)`")
	}
	return &script{run}, nil
}

func (s *script) call(thread *starlark.Thread, input starlark.Value) (json.RawMessage, error) {
	result, err := starlark.Call(thread, s.run, starlark.Tuple{input}, nil)
	if err != nil {
		return nil, err
	}
	encoded, err := encode(result)
	if err != nil {
		return nil, describe(err).at(s.run.Position())
	}
	return encoded, nil
}
