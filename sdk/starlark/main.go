// The program ebb-starlark is the host that runs an application's Starlark.Script resources.
// It uses no SDK: docs/host-protocol.md is all that it knows of Ebb.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

const descriptor = 3

func main() {
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, "ebb-starlark:", err)
		os.Exit(1)
	}
}

func serve() error {
	if _, err := syscall.Getsockname(descriptor); err != nil {
		return fmt.Errorf("this is a host that Ebb starts for Starlark.Script: run your manifest with `ebb run`")
	}
	// A service manager signals every process of a service, and Ebb needs its hosts while it stops.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM)
	// A reader that does not block gives its thread to the call that it has just begun.
	if err := syscall.SetNonblock(descriptor, true); err != nil {
		return err
	}
	peer := &peer{socket: os.NewFile(descriptor, "the socket to Ebb")}
	return peer.read(newHost(peer).receive)
}
