package main

import (
	"fmt"
	"sync"

	"go.starlark.net/starlark"
)

const protocolVersion = 1

// A host has an application's scripts, and runs each call on a goroutine of its own.
type host struct {
	peer    *peer
	mutex   sync.Mutex
	scripts map[int64]*script
	calls   map[int64]*call
}

type call struct {
	params params
	thread *starlark.Thread
	// The error to answer with, once Ebb has cancelled it. The host's mutex guards it.
	cancellation error
}

func newHost(peer *peer) *host {
	return &host{peer: peer, scripts: map[int64]*script{}, calls: map[int64]*call{}}
}

// receive never waits for a script.
func (h *host) receive(m message) {
	if m.ID == nil {
		h.notified(m.Method, m.Params)
		return
	}
	switch id := *m.ID; m.Method {
	case "initialize":
		h.peer.answer(id, object{"protocol": protocolVersion}, checkVersion(m.Params.Protocol))
	case "ping":
		h.peer.answer(id, nil, nil)
	case "controller.create":
		h.begin(id, m.Params, h.create)
	case "controller.invoke":
		h.begin(id, m.Params, h.invoke)
	default:
		h.peer.answer(id, nil, &rpcError{Code: methodNotFound, Message: "ebb-starlark has no method `" + m.Method + "`"})
	}
}

func checkVersion(version int) error {
	if version != protocolVersion {
		return fmt.Errorf("ebb-starlark speaks version %d of the protocol, not %d", protocolVersion, version)
	}
	return nil
}

func (h *host) notified(method string, params params) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	switch method {
	case "release":
		delete(h.scripts, params.Resource)
	case "cancel":
		if running := h.calls[params.ID]; running != nil {
			running.cancel(params.Reason)
		}
	}
}

func (c *call) cancel(reason string) {
	if reason == "" {
		reason = "cancelled"
	}
	c.cancellation = failure(reason).withCode("ERR_INVOKE_CANCELLED")
	c.thread.Cancel(reason)
}

func (h *host) begin(id int64, params params, work func(*call) (any, error)) {
	running := &call{params: params, thread: newThread(func(text string) {
		h.peer.notify("log", object{"resource": params.Resource, "within": id, "level": "info", "message": shortened(text)})
	})}
	h.mutex.Lock()
	h.calls[id] = running
	h.mutex.Unlock()

	go func() {
		result, err := running.attempt(work)
		h.mutex.Lock()
		delete(h.calls, id)
		if err != nil && running.cancellation != nil {
			err = running.cancellation
		}
		h.mutex.Unlock()
		h.peer.answer(id, result, err)
	}()
}

// attempt keeps one script from ending the others: the interpreter panics at a list that is too long to allocate.
func (c *call) attempt(work func(*call) (any, error)) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the Starlark interpreter failed: %v", cause)
		}
	}()
	return work(c)
}

func (h *host) create(c *call) (any, error) {
	compiled, err := compile(c.thread, c.params.Config.Code)
	if err != nil {
		return nil, err
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.scripts[c.params.Resource] = compiled
	return object{"methods": []string{"invoke"}}, nil
}

func (h *host) invoke(c *call) (any, error) {
	h.mutex.Lock()
	target := h.scripts[c.params.Resource]
	h.mutex.Unlock()
	if target == nil {
		return nil, fmt.Errorf("ebb-starlark has no resource %d", c.params.Resource)
	}
	input, streams, err := decode(c.params.Inputs)
	for _, stream := range streams {
		h.peer.notify("release", object{"stream": stream})
	}
	if err != nil {
		return nil, err
	}
	return target.call(c.thread, input)
}
