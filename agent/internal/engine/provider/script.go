package provider

import (
	"context"
	"errors"
	"fmt"
	"os"

	"muster/agent/internal/engine/process"
)

func init() { planners["script"] = func() planner { return &script{} } }

// script also serves bash, perl and the other interpreters.
type script struct {
	Code        process.Bytes `json:"code"`
	Interpreter string        `json:"interpreter"`
	Flags       string        `json:"flags"`
	execution
}

func (s *script) plan(ctx context.Context, r Request) ([]Step, error) {
	if s.Interpreter == "" {
		return nil, errors.New("the property interpreter is missing: name the program that runs the code")
	}
	return s.planRun(r, Step{Says: "run the code with " + s.Interpreter, Apply: func() error {
		file, err := os.CreateTemp("", "muster-script-")
		if err != nil {
			return err
		}
		defer os.Remove(file.Name())
		if err := errors.Join(s.fill(file), file.Close()); err != nil {
			return fmt.Errorf("writing the script: %w", err)
		}
		// Flags are shell text. The two paths are passed as arguments, so they need no quoting.
		return s.run(ctx, r, []string{"/bin/sh", "-c", `exec "$1" ` + s.Flags + ` "$2"`, "sh", s.Interpreter, file.Name()})
	}})
}

// fill leaves the file readable only by the user who will run it.
func (s *script) fill(file *os.File) error {
	if _, err := file.WriteString(string(s.Code)); err != nil {
		return err
	}
	uid, err := s.User.UID(-1)
	if err != nil {
		return err
	}
	return file.Chown(uid, -1)
}
