// Package serve runs the whole control plane in one process, on a data folder.
package serve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"muster/cli/internal/graceful"
	"muster/functions/sweep"
)

type options struct {
	data, listen, url string
	agents            string
	tls               bool
	localMachines     bool
	certFile, keyFile string
	sweepInterval     time.Duration
	backups           schedule
}

// Command returns `muster serve`.
func Command() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the control plane on this machine",
		Long: `Run the control plane on this machine, keeping everything in one folder.

The other commands find it by MUSTER_DATA=DIR. Off loopback it uses TLS, with the
given certificate or else its own CA, whose fingerprint goes into join tokens.`,
		Example: "  muster serve --data ./data\n  muster serve --data /var/lib/muster-server --listen :7450 --url https://muster.internal:7450",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			slog.SetDefault(slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
			return run(ctx, o, func(endpoint string) { announce(cmd, o.data, endpoint) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.data, "data", os.Getenv("MUSTER_DATA"), "the `folder` for records, blobs and credentials (MUSTER_DATA)")
	flags.StringVar(&o.listen, "listen", "127.0.0.1:7450", "the `address` to listen on; port 0 takes a free one")
	flags.StringVar(&o.url, "url", "", "the `URL` by which hosts and operators reach this server, if not its address")
	flags.BoolVar(&o.tls, "tls", false, "use TLS on loopback too")
	flags.StringVar(&o.certFile, "tls-cert", "", "a PEM `file` with the certificate chain, instead of Muster's own CA")
	flags.StringVar(&o.keyFile, "tls-key", "", "a PEM `file` with the certificate's key")
	flags.StringVar(&o.agents, "agents", "", "a `folder` with muster-agent-linux-amd64 or -arm64, for the installer (default: agents/ or the muster-agent beside this program)")
	flags.BoolVar(&o.localMachines, "local-machines", false, "let any request start an instance, whose recipes then run on this very machine")
	flags.DurationVar(&o.sweepInterval, "sweep-interval", sweep.Interval, "how often to look for silent agents and passed deadlines")
	o.backups.addFlags(cmd)
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func announce(cmd *cobra.Command, data, endpoint string) {
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		_ = json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]string{"Endpoint": endpoint, "Data": data})
		return
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Muster is listening at %s\nIn another terminal: export MUSTER_DATA=%s\n", endpoint, data)
}

// run serves until ctx ends. It calls ready once the data folder tells clients how to connect.
func run(ctx context.Context, o options, ready func(endpoint string)) error {
	switch {
	case o.data == "":
		return errors.New("serve needs a folder for its data: pass --data DIR")
	case o.sweepInterval <= 0:
		return errors.New("--sweep-interval must be more than 0")
	}
	if err := os.MkdirAll(o.data, 0o700); err != nil {
		return fmt.Errorf("making the data folder: %w", err)
	}
	// The store comes first, as its lock keeps a second server from rewriting the folder.
	p, err := openPlane(o.data, o.sweepInterval)
	if err != nil {
		return err
	}
	defer p.close()
	if err := p.publishAgents(ctx, o.agents); err != nil {
		return err
	}

	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	t, err := chooseTransport(o, listener.Addr().(*net.TCPAddr))
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(filepath.Join(o.data, "endpoint"), []byte(t.endpoint+"\n"), 0o644); err != nil {
		return err
	}

	if err := p.openMachines(o, t.endpoint); err != nil {
		return err
	}
	defer p.machines.Halt()

	ctx, cancel := context.WithCancel(ctx)
	figures := p.measure()
	wait := p.start(ctx, t.caFingerprint)
	defer func() { cancel(); wait() }()
	stopBackups, err := o.backups.start(ctx, p, o.data, figures)
	if err != nil {
		return err
	}
	defer stopBackups()
	server := &http.Server{
		Handler:     p.frontDoor(t, figures, o.localMachines),
		BaseContext: func(net.Listener) context.Context { return ctx }, // which ends the long polls
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	economise(server)
	if t.config != nil {
		listener = listenTLS(listener, t.config)
		defer listener.Close()
	}
	ready(t.endpoint)
	return graceful.Serve(ctx, server, listener)
}
