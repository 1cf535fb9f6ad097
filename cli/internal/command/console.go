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
	"muster/cli/internal/web"
)

func consoleCommand() *cobra.Command {
	s := &session{}
	var listen, keyFile string
	var noOpen bool
	cmd := &cobra.Command{
		Use: "console", Short: "Serve the web console, and OpsWorks' own clients, on this machine", Args: takesNothing,
		Long: "Serve the web console on loopback, print its sign-in URL, and open a browser. Each call is signed onward with your credentials.\n\n" +
			"OpsWorks' own clients can use the same address. They sign with the console's own access key, which it writes to a file the first time.",
		Example: "  muster console --listen 127.0.0.1:7451",
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:7451", "the loopback `address` to listen on; port 0 takes a free one")
	cmd.Flags().StringVar(&keyFile, "credentials", "", "the `file` of the console's access key (default: muster/console-credentials in your configuration folder)")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the sign-in URL")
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
		signIn := console.NewSignIn(url)
		s.errs.Line("The console is listening at %s, for %s", url, endpoint)
		s.errs.Line("For OpsWorks' clients: AWS_SHARED_CREDENTIALS_FILE=%q aws opsworks describe-stacks --profile default --region us-east-1 --endpoint-url %s", keyFile, url)
		if s.json {
			err = s.out.JSON(struct{ Endpoint, Credentials, SignInUrl string }{url, keyFile, signIn.URL()})
		} else {
			s.errs.Line("Whoever opens this URL has your rights, until the console stops:")
			s.out.Line("%s", signIn.URL())
		}
		if err != nil {
			return err
		}
		if !noOpen && !s.json {
			if err := signIn.OpenBrowser(); err != nil {
				s.errs.Line("No browser was opened: %v.", err)
			}
		}
		return console.Serve(ctx, listener, stock.Door{API: s.api, Endpoint: endpoint.String(), Key: key, Now: time.Now}, signIn, web.New(s.api))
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
