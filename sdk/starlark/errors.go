package main

import (
	"errors"
	"fmt"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

const (
	callFailed     = -32000
	methodNotFound = -32601
)

// An rpcError is never `unknown`, since a script cannot change anything.
type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    struct {
		Code string `json:"code,omitempty"`
		At   *place `json:"at,omitempty"`
	} `json:"data"`
}

// A place is in the `code` field of a script.
type place struct {
	Line   int32 `json:"line"`
	Column int32 `json:"column,omitempty"`
}

func (e *rpcError) Error() string { return e.Message }

func (e *rpcError) at(position syntax.Position) *rpcError {
	e.Data.At = &place{position.Line, position.Col}
	return e
}

func (e *rpcError) withCode(code string) *rpcError {
	e.Data.Code = code
	return e
}

// failure shortens a long message, which a script could make longer than a line may be.
func failure(message string) *rpcError {
	return &rpcError{Code: callFailed, Message: shortened(message)}
}

func limitExceeded(format string, limit int) *rpcError {
	return failure(fmt.Sprintf(format, limit)).withCode("EFFECT_LIMIT_EXCEEDED")
}

func shortened(text string) string {
	const maxBytes = 1 << 20
	if len(text) <= maxBytes {
		return text
	}
	return text[:maxBytes] + "…"
}

func describe(err error) *rpcError {
	var (
		described  *rpcError
		unparsed   syntax.Error
		unresolved resolve.ErrorList
		raised     *starlark.EvalError
	)
	switch {
	case errors.As(err, &described):
		return described
	case errors.As(err, &unparsed):
		return failure(unparsed.Msg).at(unparsed.Pos)
	case errors.As(err, &unresolved):
		return failure(unresolved[0].Msg).at(unresolved[0].Pos)
	case errors.As(err, &raised):
		for depth := range raised.CallStack {
			if position := raised.CallStack.At(depth).Pos; position.Filename() == scriptFile {
				return failure(raised.Msg).at(position)
			}
		}
	}
	return failure(err.Error())
}
