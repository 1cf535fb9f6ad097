package daemon

import (
	"errors"
	"io/fs"
	"log/slog"

	"muster/agent/internal/state"
	"muster/agent/loop"
)

const journalFile = "journal.json"

type journal struct {
	path string
	log  *slog.Logger
}

func (j journal) Load() (loop.Entry, error) {
	var entry loop.Entry
	err := state.Load(j.path, &entry)
	switch {
	case errors.Is(err, state.ErrTorn):
		j.log.Warn("starting with an empty journal", "error", err)
		return loop.Entry{}, nil
	case errors.Is(err, fs.ErrNotExist):
		return loop.Entry{}, nil
	}
	return entry, err
}

func (j journal) Save(entry loop.Entry) error { return state.Save(j.path, entry) }
