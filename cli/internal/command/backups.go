package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"muster/cli/internal/backup"
	"muster/cli/internal/phrase"
	"muster/shared/operator"
)

const passphraseVariable = backup.PassphraseVariable

// takesBackup makes cmd a command about one backup, and returns the way to its passphrase.
func takesBackup(cmd *cobra.Command) *passphraseSource {
	cmd.Args = takes("file", 1, 1)
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	source := &passphraseSource{cmd: cmd}
	cmd.Flags().StringVar(&source.path, "passphrase-file", "", "the `file` whose first line is the backup's passphrase (or "+passphraseVariable+")")
	return source
}

type passphraseSource struct {
	cmd  *cobra.Command
	path string
	// undecoded is the bytes of the file's first line, once it has been read. The first release took those for the passphrase.
	undecoded string
}

func (p *passphraseSource) read() (passphrase string, err error) {
	if p.cmd.Flags().Changed("passphrase-file") {
		passphrase, p.undecoded, err = backup.ReadPassphrase(p.path)
		return passphrase, err
	}
	passphrase = os.Getenv(passphraseVariable)
	if passphrase == "" {
		return "", misuse(p.cmd, "a backup holds secrets, and so has a passphrase; give one in --passphrase-file or %s", passphraseVariable)
	}
	return passphrase, nil
}

// open checks a backup, with the passphrase as this release reads it or else as the first one did.
func (p *passphraseSource) open(ctx context.Context, path string) (file *backup.File, err error) {
	passphrase, err := p.read()
	if err == nil {
		file, err = backup.Open(ctx, path, passphrase)
	}
	if err != nil && p.undecoded != "" && p.undecoded != passphrase {
		if file, oldErr := backup.Open(ctx, path, p.undecoded); oldErr == nil {
			return file, nil
		}
	}
	return file, err
}

func backupCommand() *cobra.Command {
	s := &session{timeout: 600}
	cmd := &cobra.Command{Use: "backup FILE", Short: "Write the whole installation to one encrypted file, while it runs"}
	source := takesBackup(cmd)
	cmd.Flags().Var(&s.timeout, "timeout", "how long to keep trying for a snapshot; a backup that has one runs to its end")
	return s.online(cmd, func(ctx context.Context, args []string) error {
		passphrase, err := source.read()
		if err != nil {
			return err
		}
		deadline := time.Now().Add(time.Duration(s.timeout) * time.Second)
		for pause := time.Second; ; pause = min(2*pause, 30*time.Second) {
			manifest, err := backup.Save(ctx, s.api, args[0], passphrase)
			switch {
			case err == nil:
				if len(manifest.LeftOut) > 0 {
					s.errs.Line("warning: the backup leaves out logs or reports that are damaged on the server: %s", phrase.Some(manifest.LeftOut))
				}
				if err := s.api.RecordBackup(ctx, operator.RecordBackupRequest{TakenAt: operator.Time{Time: manifest.TakenAt}}); err != nil {
					s.errs.Line("warning: the backup is good, but `muster doctor` will not know of it: %v", err)
				}
				return s.sumUp(manifest, "Wrote "+args[0])
			case !errors.Is(err, backup.ErrBusy):
				return err
			case time.Now().Add(pause).After(deadline):
				return fmt.Errorf("%w; nothing was written, so try again, or raise --timeout", err)
			}
			s.errs.Line("%v; trying again in %s.", err, pause)
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-time.After(pause):
			}
		}
	})
}

func (s *session) sumUp(m backup.Manifest, done string) error {
	if s.json {
		return s.out.JSON(m)
	}
	s.out.Line("%s: %s and %s, as of %s.", done, phrase.Count(m.Records, "record"), phrase.Count(m.Blobs, "blob"), stamp(operator.Time{Time: m.TakenAt}))
	return nil
}

func restoreCommand() *cobra.Command {
	s := &session{}
	cmd := &cobra.Command{Use: "restore FILE", Short: "Fill an empty installation, local or on AWS, from a backup"}
	source := takesBackup(cmd)
	check := cmd.Flags().Bool("check", false, "only read the file through, which needs no server")
	leave := cmd.Flags().Bool("leave-machines", false, "restore launched instances as stopped, where their machines are out of reach")
	return s.offline(cmd, func(ctx context.Context, args []string) error {
		if !*check {
			if err := s.connect(ctx); err != nil {
				return err
			}
		}
		file, err := source.open(ctx, args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		if *check {
			return s.sumUp(file.Manifest, args[0]+" is whole")
		}
		begun, err := file.Restore(ctx, s.api, *leave)
		if err != nil {
			return err
		}
		if err := s.sumUp(file.Manifest, "Restored "+args[0]); err != nil {
			return err
		}
		if keys, _ := s.api.DescribeAccessKeys(ctx, operator.DescribeAccessKeysRequest{}); len(keys) > 0 { // `muster keys list` says the same
			s.say.Line("Named keys are suspended, as some may have been revoked since the backup. See `muster keys list`, and resume those that you want.")
		}
		return s.afterRestore(file.Manifest, begun)
	})
}

// afterRestore says what the hosts need.
func (s *session) afterRestore(m backup.Manifest, begun operator.BeginRestoreResult) error {
	endpoint, err := s.api.Endpoint()
	if err != nil {
		return err
	}
	move := "muster-agent move --endpoint " + endpoint.String()
	if begun.CaFingerprint != "" {
		move += " --ca-fingerprint " + begun.CaFingerprint
	}
	s.say.Line("Hosts keep their keys. If they know another endpoint or CA, stop each agent, run this there, and start it again:")
	s.say.Line("  %s", move)
	if len(m.Enrolled) > 0 {
		s.say.Line("These hosts were enrolled with SSM. To have them rung on AWS, run the line of `muster token install --ssm` on each: %s", strings.Join(m.Enrolled, ", "))
	}
	if begun.Elsewhere && len(m.Machines) > 0 {
		s.say.Line("These instances are now stopped and unscheduled. End their old machines yourself: %s", strings.Join(m.Machines, ", "))
	}
	return nil
}
