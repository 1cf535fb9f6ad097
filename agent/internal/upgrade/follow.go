package upgrade

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"muster/agent/internal/state"
	"muster/shared/protocol"
)

// fetchLimit ends one attempt at a download. The next heartbeat begins another.
const fetchLimit = 15 * time.Minute

// Follower is the serving agent's part in an upgrade. Call Close when it stops serving.
type Follower struct {
	Root    state.Root
	Version string
	// Fetch fills a file with a download, and has checked its digest if it succeeds.
	Fetch func(context.Context, protocol.Download, *os.File) error
	// Wake brings the next heartbeat forward.
	Wake func()
	Log  *slog.Logger

	fetching *download
	work     sync.WaitGroup
	status   Status
}

type download struct {
	release
	cancel func()
	// err may be read once done is closed.
	done chan struct{}
	err  error
}

// Problem says why the host does not run the pinned release, or is "".
func (f *Follower) Problem() string { return load(f.Root).Problem }

// Close ends any download.
func (f *Follower) Close() {
	if f.fetching != nil {
		f.fetching.cancel()
		f.fetching = nil
	}
	f.work.Wait()
}

// Follow takes in each heartbeat's reply, and reports whether the agent should now make way for the pinned release.
func (f *Follower) Follow(ctx context.Context, pinned *protocol.AgentRelease, idle bool) (swap bool) {
	before := load(f.Root)
	r := before
	if r.TrialBegun && parent() != "" { // the reply is the check-in
		r = record{Installed: r.Installed, Running: r.Trial}
		f.Log.Info("upgraded", "version", f.Version)
	}
	var want release
	if pinned != nil {
		want = release{pinned.Version, pinned.SHA256[runtime.GOARCH]}
	}
	if r.Failed != want {
		r.Failed, r.Problem = release{}, ""
	}
	if f.fetching != nil && f.fetching.release != want {
		f.Close()
	}
	status := Status{PID: os.Getpid(), Version: f.Version, Pinned: want.Version}
	if pinned != nil {
		own, err := ownDigest()
		if r.Installed == "" && want.SHA256 != own && parent() == "" {
			r.Installed = own
		}
		switch status.Current = want.SHA256 == own; {
		case status.Current, r.Failed == want:
		case err != nil:
			r.fail(want, err.Error())
		case !protocol.IsSHA256(want.SHA256):
			r.fail(want, "it has no binary for "+runtime.GOARCH)
		case f.fetched(ctx, want, &r) && idle:
			r.Trial, r.TrialSeconds, swap = want, pinned.TrialSeconds, true
		}
	}
	if status.Problem = r.Problem; status != f.status && state.Save(f.Root.State(statusFile), status) == nil {
		f.status = status
	}
	if r == before {
		return swap
	}
	if err := r.save(f.Root); err != nil {
		f.Log.Error("the agent's upgrade cannot be recorded", "error", err)
		return false
	}
	if f.fetching == nil {
		r.prune(f.Root)
	}
	if r.Problem != before.Problem {
		f.Wake()
	}
	return swap
}

// fetched reports whether a release is on the disk. If not, it sees to it that a download is under way, or fails the release.
func (f *Follower) fetched(ctx context.Context, want release, r *record) bool {
	if f.fetching == nil {
		ctx, cancel := context.WithTimeout(ctx, fetchLimit)
		d := &download{release: want, cancel: cancel, done: make(chan struct{})}
		f.fetching = d
		f.work.Go(func() {
			d.err = f.fetch(ctx, want)
			close(d.done)
			f.Wake()
		})
		return false
	}
	select {
	case <-f.fetching.done:
	default:
		return false
	}
	err := f.fetching.err
	if err == nil {
		return true
	}
	f.Close()
	f.Log.Error("downloading the agent failed", "version", want.Version, "error", err)
	if !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, context.Canceled) {
		r.fail(want, err.Error())
	}
	return false
}

func (f *Follower) fetch(ctx context.Context, want release) error {
	path := want.path(f.Root)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o700))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := f.Fetch(ctx, protocol.Download{URL: protocol.PathAgents + want.SHA256, SHA256: want.SHA256}, file.File); err != nil {
		return fmt.Errorf("downloading it: %w", errors.Join(err, ctx.Err()))
	}
	return file.CloseAtomicallyReplace()
}
