package process

import (
	"context"
	"fmt"
	"strings"
)

// Answer is what a short command printed, with its two streams apart.
type Answer struct {
	Stdout, Stderr string
	Status         int
}

// Query runs a program that leaves nothing running, gives it the input, and keeps what it prints.
// An exit status other than 0 is no error.
func (p Parent) Query(ctx context.Context, argv []string, s Settings, input string) (Answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, defaultTimeout, fmt.Errorf("%w after %s", ErrTimeout, defaultTimeout))
	defer cancel()
	cmd, err := p.command(ctx, argv, s)
	if err != nil {
		return Answer{}, err
	}
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	err = cmd.Run()
	switch {
	case err != nil && ctx.Err() != nil:
		return Answer{}, context.Cause(ctx)
	case cmd.ProcessState == nil:
		return Answer{}, fmt.Errorf("starting %s: %w", argv[0], err)
	case !cmd.ProcessState.Exited():
		return Answer{}, fmt.Errorf("%s %s", argv[0], Ending(cmd.ProcessState))
	}
	return Answer{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}, nil
}
