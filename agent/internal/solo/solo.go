// Package solo is the command that runs cookbooks without a server, with chef-solo's flags.
package solo

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"muster/agent/internal/engine"
	"muster/agent/internal/secret"
)

// ErrRunFailed is the error of a run whose log has already said where and why it failed.
var ErrRunFailed = errors.New("the run failed")

// Command returns `muster-agent solo`.
func Command() *cobra.Command {
	var (
		options  engine.Options
		jsonFile string
	)
	command := &cobra.Command{
		Use:   "solo -c solo.rb -j node.json",
		Short: "Run cookbooks on this host, without a server",
		Long: "Run cookbooks on this host, without a server. The flags are chef-solo's.\n\n" +
			"CHEF_DIALECT is 11, 12 (the default) or 18. Ruby is MUSTER_RUBY, or else the ruby on PATH.",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Dialect, err = parseDialect(os.Getenv("CHEF_DIALECT")); err != nil {
				return err
			}
			if options.Ruby, err = engine.FindRuby(); err != nil {
				return err
			}
			if _, err := os.Stat(options.ConfigFile); err != nil {
				return fmt.Errorf("reading the configuration (-c): %w", err)
			}
			if jsonFile != "" {
				if options.JSON, err = os.ReadFile(jsonFile); err != nil {
					return fmt.Errorf("reading the attributes (-j): %w", err)
				}
			}
			for i, item := range options.RunList {
				options.RunList[i] = strings.TrimSpace(item)
			}
			if cache, err := os.UserCacheDir(); err == nil {
				options.BytecodePath = filepath.Join(cache, "muster")
			}
			engine.TakeTurns()
			log := secret.Set{}.Writer(cmd.OutOrStdout())
			defer log.Close()
			options.Output, options.Conceal = log, log.Add
			options.HoldsSecret = func(diff string) (bool, error) { return log.Secrets().In(diff), nil }
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			if _, err := engine.Run(ctx, options); err != nil {
				return ErrRunFailed
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVarP(&options.ConfigFile, "config", "c", "/etc/chef/solo.rb", "the configuration `file`, in Ruby")
	flags.StringVarP(&jsonFile, "json-attributes", "j", "", "a JSON `file` of attributes, which may hold a run_list")
	flags.StringSliceVarP(&options.RunList, "override-runlist", "o", nil, "`items` to run instead of the run_list, separated by commas")
	flags.StringVarP(&options.NodeName, "node-name", "N", "", "the node's `name` and host name")
	flags.StringVarP(&options.Environment, "environment", "E", "", "the node's environment, by `name`")
	flags.BoolVarP(&options.WhyRun, "why-run", "W", false, "show what would change, and change nothing")
	return command
}

func parseDialect(text string) (int, error) {
	switch text {
	case "", "12":
		return 12, nil
	case "11", "11.10":
		return 11, nil
	case "18":
		return 18, nil
	}
	return 0, fmt.Errorf("CHEF_DIALECT is %q: set it to 11, 12 or 18", text)
}
