// Swarm is many agents in one process, for benchmarks. Each has its own key and connections, and the
// real client and command loop. Only its host is imitated: a command downloads what a real one would, and then
// succeeds, with a line of log, a report and, if it has recipes, a saved node.
package main

import (
	"context"
	"crypto/ed25519"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/agent/internal/client"
	"muster/agent/loop"
	"muster/shared/protocol"
)

func main() {
	endpoint := flag.String("endpoint", "", "the server's URL, on loopback; the join token is MUSTER_TOKEN")
	first := flag.Int("first", 0, "the number in the first agent's hostname")
	count := flag.Int("count", 100, "how many agents to run")
	life := flag.Duration("for", 30*time.Minute, "how long to run")
	flag.Parse()
	ctx, cancel := context.WithTimeout(context.Background(), *life)
	err := run(ctx, *endpoint, *first, *count)
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "swarm:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, endpoint string, first, count int) error {
	if parsed, err := url.Parse(endpoint); err != nil || !protocol.IsLoopback(parsed.Hostname()) {
		return errors.New("--endpoint must be on loopback")
	}
	token, err := protocol.ParseJoinToken(os.Getenv("MUSTER_TOKEN"))
	if err != nil {
		return err
	}
	agents, ctx := errgroup.WithContext(ctx)
	// All spend uses of one token, so more at once would only wait for each other.
	turns := make(chan struct{}, 4)
	for n := first; n < first+count; n++ {
		agents.Go(func() error {
			name, facts := fmt.Sprint("host", n), protocol.Facts{PrivateIP: fmt.Sprintf("127.1.%d.%d", n/250, n%250+1)}
			turns <- struct{}{}
			server, err := register(ctx, endpoint, token, name, facts)
			<-turns
			if err != nil {
				return fmt.Errorf("registering %s: %w", name, err)
			}
			h := &host{name: name, address: server.Address()}
			return loop.Run(ctx, loop.Config{
				Server: server, Runner: h, Journal: h, Log: slog.With("host", name),
				Facts: func() protocol.Facts { return facts }, Usage: usage, Held: func() protocol.Held { return h.held },
			})
		})
	}
	return agents.Wait()
}

func register(ctx context.Context, endpoint string, token protocol.JoinToken, name string, facts protocol.Facts) (*client.Client, error) {
	link, err := client.NewLink(client.Address{Endpoint: endpoint, CAFingerprint: token.CAFingerprint})
	if err != nil {
		return nil, err
	}
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	for try := 1; ; try++ {
		reply, err := client.New(link, key, "", name).Register(ctx, protocol.RegisterRequest{Token: token.Text(), Hostname: name, PublicKey: public, Facts: facts})
		if _, refused := errors.AsType[*protocol.Error](err); err == nil || refused || try == 10 || ctx.Err() != nil {
			return client.New(link, key, reply.InstanceID, name), err
		}
		time.Sleep(time.Second)
	}
}

func usage() *protocol.Usage {
	return &protocol.Usage{CPU: float64(rand.IntN(1000)) / 10, Memory: float64(rand.IntN(1000)) / 10, Load: float64(rand.IntN(400)) / 100}
}
