package berksfile

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"muster/shared/cookbooks"
	"muster/shared/shelf"
	"muster/shared/textfile"
)

//go:embed evaluate.rb
var evaluator string

const (
	patience         = time.Minute
	maxMetadataBytes = 1 << 20
)

// script is a Ruby file, whose name in the user's words is shown.
type script struct{ path, shown string }

type place struct {
	File string
	Line int
}

// show spells a place in the script, or in a file that it has read.
func (s script) show(p place) string {
	within, err := filepath.Rel(filepath.Dir(s.path), p.File)
	switch {
	case p.Line == 0 || err != nil:
		return s.shown
	case p.File == s.path:
		return fmt.Sprintf("%s:%d", s.shown, p.Line)
	}
	return fmt.Sprintf("%s:%d", filepath.Join(filepath.Dir(s.shown), within), p.Line)
}

// run evaluates the script's text in its own folder.
func (s script) run(ctx context.Context, kind, text string, into any) error {
	ruby, err := exec.LookPath(cmp.Or(os.Getenv("MUSTER_RUBY"), "ruby"))
	if err == nil {
		ruby, err = filepath.Abs(ruby)
	}
	if err != nil {
		return fmt.Errorf("reading %s needs Ruby; install the package ruby, or set MUSTER_RUBY: %w", s.shown, err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("it has not ended after a minute"))
	defer cancel()
	cmd := exec.CommandContext(ctx, ruby, "-W0", "-Eutf-8", "-e", evaluator, kind, s.path, shelf.PublicSupermarket)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = filepath.Dir(s.path), strings.NewReader(text), time.Second
	output, runErr := cmd.Output()
	var answer struct {
		Fault *struct {
			place
			Text string
		}
	}
	if err := json.Unmarshal(output, &answer); err != nil {
		if ended, ok := errors.AsType[*exec.ExitError](runErr); ok {
			runErr = fmt.Errorf("%w: %.500q", runErr, cookbooks.WithoutCredentials(string(ended.Stderr)))
		}
		return fmt.Errorf("evaluating %s with Ruby: %w", s.shown, cmp.Or(context.Cause(ctx), runErr, errors.New("it ended early")))
	}
	if answer.Fault != nil {
		return fmt.Errorf("%s: %.500s", s.show(answer.Fault.place), cookbooks.WithoutCredentials(answer.Fault.Text))
	}
	return json.Unmarshal(output, into)
}

func (s script) berksfile(ctx context.Context, text string) (*shelf.Berksfile, error) {
	var declared struct {
		Sources []struct {
			shelf.Source
			place
		}
		Entries []struct {
			shelf.Entry
			place
		}
	}
	if err := s.run(ctx, "berksfile", text, &declared); err != nil {
		return nil, err
	}
	b := &shelf.Berksfile{Path: s.path, Shown: s.shown}
	for _, source := range declared.Sources {
		source.Place = s.show(source.place)
		b.Sources = append(b.Sources, source.Source)
	}
	for _, entry := range declared.Entries {
		entry.Place = s.show(entry.place)
		b.Entries = append(b.Entries, entry.Entry)
	}
	if len(b.Entries) == 0 {
		return nil, fmt.Errorf("%s names no cookbook; add a line such as `cookbook 'nginx'` or `metadata`", s.shown)
	}
	return b, nil
}

func evaluateMetadata(ctx context.Context, file, shown string) (meta cookbooks.Metadata, err error) {
	text, err := textfile.Bytes(file, maxMetadataBytes)
	if err == nil {
		err = script{file, shown}.run(ctx, "metadata", string(text), &meta)
	}
	return meta, err
}
