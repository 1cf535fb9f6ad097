package main

import (
	"muster/agent/loop"
	"muster/shared/protocol"
)

const log = "muster: succeeded\n"

// host is the loop's Runner and Journal, in memory.
type host struct{ entry loop.Entry }

func (h *host) Load() (loop.Entry, error) { return h.entry, nil }

func (h *host) Save(entry loop.Entry) error {
	h.entry = entry
	return nil
}

func (*host) Hold(protocol.Run) (loop.Process, error) { return make(process), nil }
func (*host) Recover(loop.Entry) *protocol.Result     { return nil }
func (*host) Note(_, _ string)                        {}
func (*host) Discard(string)                          {}
func (*host) Undo() error                             { return nil }

func (*host) Size(_ string, kind protocol.UploadKind) int64 {
	if kind == protocol.UploadLog {
		return int64(len(log))
	}
	return 0
}

func (*host) Read(_ string, _ protocol.UploadKind, offset, size int64) ([]byte, error) {
	return []byte(log[offset : offset+size]), nil
}

// process ends as soon as it may begin.
type process chan struct{}

func (process) ID() string              { return "none" }
func (p process) Release()              { close(p) }
func (p process) Done() <-chan struct{} { return p }
func (process) Result() protocol.Result { return protocol.Result{Outcome: protocol.Succeeded} }

func (p process) Stop() {
	select {
	case <-p:
	default:
		close(p)
	}
}
