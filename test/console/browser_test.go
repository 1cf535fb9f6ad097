// Package console drives `muster console` in headless Chromium, with the real programs behind it.
package console

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"muster/test/e2e/harness"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 45 * time.Second

// browser is the one Chromium, in which each test has a profile of its own.
var browser context.Context

func TestMain(m *testing.M) {
	stop, err := startBrowser()
	if err != nil {
		fmt.Fprintln(os.Stderr, "these tests need Chromium; `make test` finds or installs it:", err)
		os.Exit(1)
	}
	code := harness.Main(m)
	stop()
	os.Exit(code)
}

func startBrowser() (stop func(), err error) {
	path, err := exec.LookPath(cmp.Or(os.Getenv("MUSTER_CHROMIUM"), "chromium"))
	if err != nil {
		return nil, err
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(2*patience),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// Chromium does not start as root with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)...)
	ctx, cancel := chromedp.NewContext(allocator)
	browser, stop = ctx, func() { cancel(); release() }
	if err := chromedp.Do(browser); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

// tab is a signed-in browser. An error in its console, which a breach of the content
// security policy is too, or a request to another origin fails the test.
type tab struct {
	t      *testing.T
	ctx    context.Context
	origin string

	mu     sync.Mutex
	faults []string
	// tolerated are the HTTP statuses that the test provokes, each of which Chromium logs as an error.
	tolerated []string
}

func signIn(t *testing.T, address string) *tab {
	t.Helper()
	parsed, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	b := &tab{t: t, origin: "http://" + parsed.Host}
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithNewBrowserContext(), chromedp.WithListener(b.hear))
	b.ctx = ctx
	t.Cleanup(func() {
		for _, fault := range b.takeFaults() {
			t.Error("in the browser:", fault)
		}
		cancel()
	})
	// The tab lives as long as the context of its first call, so that one has no timeout.
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	b.check(chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}))
	b.resize(1280, 800)
	b.do(chromedp.Navigate(address))
	return b
}

func (b *tab) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, b.origin+"/") && !strings.HasPrefix(e.Request.URL, "data:") {
			b.faults = append(b.faults, "a request for "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" || e.Type == "assert" {
			arguments, _ := json.Marshal(e.Args) // they came as JSON
			b.faults = append(b.faults, "console.error: "+string(arguments))
		}
	case *log.EventEntryAdded:
		provoked := e.Entry.Source == "network" &&
			slices.ContainsFunc(b.tolerated, func(status string) bool { return strings.Contains(e.Entry.Text, "status of "+status) })
		if (e.Entry.Level == "error" || e.Entry.Source == "security") && !provoked {
			b.faults = append(b.faults, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

func (b *tab) takeFaults() (faults []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults, b.faults = b.faults, nil
	return faults
}

func (b *tab) tolerate(statuses ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tolerated = statuses
}

func (b *tab) check(_ any, err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func run[T any](b *tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.check(run(b, chromedp.Steps(steps...)))
}

func (b *tab) resize(width, height int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
}

func (b *tab) theme(name string) {
	b.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}, {Name: "prefers-reduced-motion", Value: "reduce"}}
	b.check(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))
}
