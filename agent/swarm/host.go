package main

import (
	"context"
	"io"
	"sync"

	"muster/agent/internal/client"
	"muster/agent/loop"
	"muster/shared/protocol"
)

const (
	log    = "muster: succeeded\n"
	report = `{"format":1,"total":1}`
)

// host is the loop's Runner and Journal, in memory.
type host struct {
	name    string
	address client.Address
	entry   loop.Entry
	// held and chefRepo are the digests of the blobs that a real host would have kept.
	held     protocol.Held
	chefRepo string
	// ranRecipes says that the last command did, and so has a node to save.
	ranRecipes bool
}

func (h *host) Load() (loop.Entry, error) { return h.entry, nil }

func (h *host) Save(entry loop.Entry) error {
	h.entry = entry
	return nil
}

func (h *host) Hold(run protocol.Run) (loop.Process, error) {
	h.ranRecipes = len(run.Recipes) > 0
	ctx, stop := context.WithCancel(context.Background())
	p := &process{done: make(chan struct{}), stop: stop}
	p.begin = sync.OnceFunc(func() {
		go func() {
			defer close(p.done)
			defer stop()
			p.err = h.download(ctx, run)
		}()
	})
	return p, nil
}

func (*host) Recover(loop.Entry) *protocol.Result { return nil }
func (*host) Note(_, _ string)                    {}
func (*host) Discard(string)                      {}
func (*host) Undo() error                         { return nil }

func (h *host) Size(_ string, kind protocol.UploadKind) int64 { return int64(len(h.output(kind))) }

func (h *host) Read(_ string, kind protocol.UploadKind, offset, size int64) ([]byte, error) {
	return h.output(kind)[offset : offset+size], nil
}

func (h *host) output(kind protocol.UploadKind) []byte {
	switch {
	case kind == protocol.UploadLog:
		return []byte(log)
	case kind == protocol.UploadReport:
		return []byte(report)
	case h.ranRecipes:
		return savedNode(h.name)
	}
	return nil
}

// download fetches what a real worker would and, like one, over a connection of its own.
func (h *host) download(ctx context.Context, run protocol.Run) error {
	link, err := client.NewLink(h.address)
	if err != nil {
		return err
	}
	defer link.Close()
	blobs := []struct {
		from *protocol.Download
		held *string
	}{{run.Roster, &h.held.Roster}, {run.Nodes, &h.held.Nodes}, {run.ChefRepo, &h.chefRepo}, {run.Cookbooks, &h.held.Cookbooks}}
	for _, blob := range blobs {
		if blob.from == nil {
			continue
		}
		if changes := blob.from.Changes; blob.from.SHA256 != *blob.held && (changes == nil || changes.From != *blob.held) {
			if err := link.Fetch(ctx, *blob.from, protocol.MaxCookbookBytes, nowhere{}, io.Discard); err != nil {
				return err
			}
		}
		*blob.held = blob.from.SHA256
	}
	return nil
}

// nowhere is a file that keeps nothing.
type nowhere struct{}

func (nowhere) Truncate(int64) error                      { return nil }
func (nowhere) WriteAt(data []byte, _ int64) (int, error) { return len(data), nil }

// process ends as soon as it has downloaded the run's blobs.
type process struct {
	begin, stop func()
	done        chan struct{}
	err         error
}

func (*process) ID() string              { return "none" }
func (p *process) Release()              { p.begin() }
func (p *process) Done() <-chan struct{} { return p.done }

func (p *process) Result() protocol.Result {
	if p.err != nil {
		return protocol.Result{Outcome: protocol.Failed, ExitCode: 1, Failure: &protocol.Failure{Message: p.err.Error()}}
	}
	return protocol.Result{Outcome: protocol.Succeeded}
}

func (p *process) Stop() {
	p.stop()
	p.begin()
	<-p.done
}
