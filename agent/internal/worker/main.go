package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"muster/agent/internal/environment"
	"muster/agent/internal/secret"
	"muster/agent/internal/state"
	"muster/shared/protocol"
)

// Main is the worker process. It reads its order from input, and leaves the result in the run's folder.
func Main(input io.Reader, log io.Writer) error {
	var o order
	if err := json.NewDecoder(input).Decode(&o); err != nil {
		return fmt.Errorf("nothing ran, because the agent gave no order: %w", err)
	}
	environment.SetForRun()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	go func() { <-signals; cancel() }()

	masked := secret.NewSet(o.Run.Secrets).Writer(log)
	done, err := o.perform(ctx, masked)
	_ = os.Remove(filepath.Join(o.runDir(o.Run.CommandID), reserveFile)) // a run by hand has none
	_ = masked.Close()                                                   // a log that is lost does not undo the run
	secrets := masked.Secrets()                                          // with those that only the saved node still holds
	report := done.report
	report.Format = protocol.Format
	result := protocol.Result{Outcome: protocol.Succeeded, Changed: len(report.Changed), Total: max(report.Total, len(report.Changed)), RebootNeeded: done.rebootNeeded}
	for _, change := range report.Changed {
		if change.Always {
			result.Always++
		}
	}
	file := resultFile
	if err == nil && !o.Rebooted && o.Run.Reboots(done.rebootNeeded) {
		file = beforeRebootFile
	}
	if err != nil {
		if report.Failure == nil {
			report.Failure = &protocol.Failure{Message: err.Error()}
		}
		report.Failure.Message, report.Failure.Resource = secrets.Hide(report.Failure.Message), secrets.Hide(report.Failure.Resource)
		result.Outcome, result.ExitCode, result.Failure = protocol.Failed, 1, report.Failure
		if exit, ok := errors.AsType[exitError](err); ok {
			result.ExitCode = exit.code
		}
		if ctx.Err() != nil {
			// If the agent sent the signal, it puts its own reason in place of this one.
			result.ExitCode, result.Failure.Message = killedBy(syscall.SIGTERM)
			file = cutOffFile
		}
	}
	blob, err := json.Marshal(report)
	if err != nil {
		return err
	}
	if err := o.keep(protocol.UploadReport, secrets.HideJSON(blob), protocol.MaxReportBytes); err != nil {
		fmt.Fprintf(log, "muster: this run has no report, so read this log for its changes: %v\n", err)
	}
	return state.Save(filepath.Join(o.runDir(o.Run.CommandID), file), result)
}

func (o order) keep(kind protocol.UploadKind, blob []byte, limit int) error {
	if len(blob) == 0 {
		return nil
	}
	if len(blob) > limit {
		return fmt.Errorf("it is over the limit of %d MiB", limit>>20)
	}
	return state.Write(o.blobPath(o.Run.CommandID, kind), blob)
}
