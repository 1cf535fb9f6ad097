package engine

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"muster/agent/internal/engine/process"
)

//go:embed ruby
var rubySources embed.FS

// bootstrap reads boot.rb from descriptor 3. That file fetches the others as they are needed, so
// nothing is unpacked to disk.
const bootstrap = `ENV.delete_if { |name, _| %w[RUBY_GC_HEAP_INIT_SLOTS RUBY_GC_HEAP_0_INIT_SLOTS].include?(name) }
MUSTER_INPUT = IO.new(3, 'rb'); eval(MUSTER_INPUT.read(MUSTER_INPUT.gets.to_i), TOPLEVEL_BINDING.dup, '<muster>/boot.rb')`

// roomyHeap spares a small run most of its garbage collections, for 3 MiB. Ruby 3.3 renamed the variable.
// The bootstrap removes both, so that commands do not inherit them.
var roomyHeap = []string{"RUBY_GC_HEAP_INIT_SLOTS=80000", "RUBY_GC_HEAP_0_INIT_SLOTS=80000"}

// request is one line of JSON from Ruby, on descriptor 4. Each gets one reply, on descriptor 3.
type request struct {
	Call      string          `json:"call"`
	Arguments json.RawMessage `json:"arguments"`
}

type reply struct {
	Value any    `json:"value"`
	Error string `json:"error,omitempty"`
	// Class names the Ruby exception to raise, for recipes that rescue by class.
	Class string `json:"class,omitempty"`
}

// converse starts Ruby and answers it until it exits, then says how it ended. The context that answer
// gets ends when Ruby does.
func converse(ctx context.Context, o Options, output *os.File, answer func(context.Context, request) reply) (*os.ProcessState, error) {
	rubyReads, replies, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer replies.Close()
	requests, rubyWrites, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, rubyReads.Close())
	}
	defer requests.Close()

	cmd := exec.CommandContext(ctx, o.Ruby, "--disable-gems", "-EUTF-8", "-e", bootstrap)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = output, output, []*os.File{rubyReads, rubyWrites}
	cmd.Env = append(os.Environ(), roomyHeap...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = process.Grace
	if err := errors.Join(cmd.Start(), rubyReads.Close(), rubyWrites.Close()); err != nil {
		return nil, fmt.Errorf("starting Ruby: %w", err)
	}
	alive, ended := context.WithCancel(ctx)
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // ProcessState tells
		ended()
		// A process that Ruby forked may hold the other ends for ever.
		_ = requests.SetDeadline(time.Now())
		_ = replies.SetDeadline(time.Now())
	}()

	err = serve(alive, requests, replies, o.limits.request, answer)
	if err != nil {
		_ = cmd.Process.Kill()
	}
	<-exited
	return cmd.ProcessState, err
}

// diedEarly describes the end of a Ruby that had not finished its run.
func diedEarly(state *os.ProcessState) error {
	hint := ""
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signal() == syscall.SIGKILL {
		hint = "; the host may have run out of memory, which `dmesg` would show"
	}
	return fmt.Errorf("the Ruby process %s before the run had ended%s", process.Ending(state), hint)
}

// serve fails only for a request that makes no sense. A closed pipe means that Ruby is ending.
func serve(ctx context.Context, requests, replies *os.File, limit int, answer func(context.Context, request) reply) error {
	boot, err := rubySource("boot")
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(replies, "%d\n%s", len(boot), boot)
	allowance := &io.LimitedReader{R: requests}
	decoder, encoder := json.NewDecoder(allowance), json.NewEncoder(replies)
	encoder.SetEscapeHTML(false)
	for open := true; open; {
		var next request
		allowance.N = int64(limit)
		err := decoder.Decode(&next)
		if err != nil && allowance.N == 0 {
			return fmt.Errorf("a resource holds more than %s: copy large content with cookbook_file or remote_file", size(limit))
		}
		if syntax := new(json.SyntaxError); errors.As(err, &syntax) {
			return fmt.Errorf("a recipe wrote to descriptor 4, which the engine needs: %w", err)
		}
		open = err == nil && encoder.Encode(answer(ctx, next)) == nil
	}
	return nil
}

func rubySource(feature string) (string, error) {
	source, err := rubySources.ReadFile("ruby/" + feature + ".rb")
	return string(source), err
}

// rubyFeatures lists the embedded files as Ruby's require names them.
func rubyFeatures() (features []string, err error) {
	err = fs.WalkDir(rubySources, "ruby", func(path string, _ fs.DirEntry, err error) error {
		if feature, ok := strings.CutSuffix(strings.TrimPrefix(path, "ruby/"), ".rb"); ok && feature != "boot" {
			features = append(features, feature)
		}
		return err
	})
	return features, err
}
