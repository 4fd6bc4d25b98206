package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"
)

// A peer speaks JSON-RPC with Ebb. This host makes no requests, so it reads only calls and notifications.
type peer struct {
	socket  io.ReadWriter
	writing sync.Mutex
}

type message struct {
	ID     *int64    `json:"id"`
	Method string    `json:"method"`
	Params params    `json:"params"`
	Error  *rpcError `json:"error"`
}

// The parameters of every method that this host has.
type params struct {
	Protocol int             `json:"protocol"`
	Resource int64           `json:"resource"`
	Inputs   json.RawMessage `json:"inputs"`
	Config   struct {
		Code string `json:"code"`
	} `json:"config"`
	ID     int64  `json:"id"`
	Reason string `json:"reason"`
}

type object = map[string]any

// read hands each message to receive, until the connection ends.
func (p *peer) read(receive func(message)) error {
	decoder := json.NewDecoder(p.socket)
	for {
		var next message
		err := decoder.Decode(&next)
		switch {
		case err == io.EOF || err == io.ErrUnexpectedEOF || errors.Is(err, syscall.ECONNRESET):
			return nil
		case err != nil:
			return fmt.Errorf("cannot read a message of Ebb's: %w", err)
		case next.Error != nil:
			return fmt.Errorf("a message was refused: %s", next.Error.Message)
		}
		receive(next)
	}
}

func (p *peer) notify(method string, params object) {
	p.send(object{"method": method, "params": params})
}

func (p *peer) answer(call int64, result any, err error) {
	if err != nil {
		p.send(object{"id": call, "error": describe(err)})
	} else {
		p.send(object{"id": call, "result": result})
	}
}

func (p *peer) send(fields object) {
	fields["jsonrpc"] = "2.0"
	p.writing.Lock()
	defer p.writing.Unlock()
	encoder := json.NewEncoder(p.socket)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(fields) // The reader sees the connection's end.
}
