package command

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"muster/cli/internal/accesskey"
	"muster/cli/internal/console"
	"muster/cli/internal/stock"
)

func consoleCommand() *cobra.Command {
	s := &session{}
	var listen, keyFile string
	cmd := &cobra.Command{
		Use: "console", Short: "Let OpsWorks' own clients reach the installation, through this machine", Args: takesNothing,
		Long: "Serve OpsWorks' own protocol on loopback, and sign each call onward with your credentials.\n\n" +
			"Clients sign with the console's own access key, which it writes to a file the first time.",
		Example: "  muster console --listen 127.0.0.1:7451",
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:7451", "the loopback `address` to listen on; port 0 takes a free one")
	cmd.Flags().StringVar(&keyFile, "credentials", "", "the `file` of the console's access key (default: muster/console-credentials in your configuration folder)")
	return s.online(cmd, func(ctx context.Context, _ []string) error {
		listener, err := console.Listen(listen)
		if err != nil {
			return err
		}
		defer listener.Close()
		endpoint, err := s.api.Endpoint()
		if err != nil {
			return err
		}
		if keyFile, err = consoleKeyFile(keyFile); err != nil {
			return fmt.Errorf("finding a place for the console's key: %w; name a file with --credentials", err)
		}
		key, err := accesskey.Load(keyFile)
		if err != nil {
			return err
		}
		url := "http://" + listener.Addr().String()
		s.say.Line("The console is listening at %s, for %s", url, endpoint)
		s.say.Line("In another terminal: AWS_SHARED_CREDENTIALS_FILE=%q aws opsworks describe-stacks --profile default --region us-east-1 --endpoint-url %s", keyFile, url)
		if s.json {
			if err := s.out.JSON(struct{ Endpoint, Credentials string }{url, keyFile}); err != nil {
				return err
			}
		}
		return console.Serve(ctx, listener, stock.Door{API: s.api, Endpoint: endpoint.String(), Key: key, Now: time.Now})
	})
}

func consoleKeyFile(chosen string) (string, error) {
	if chosen != "" {
		return filepath.Abs(chosen)
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(config, "muster")
	return filepath.Join(folder, "console-credentials"), os.MkdirAll(folder, 0o700)
}
