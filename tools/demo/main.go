// Demo takes three hosts through a stack's lifecycle on this machine. It runs from
// the repository's root, as `make demo`, and writes only under .demo/. On a terminal it then
// stays up, with the console open.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"go.yaml.in/yaml/v4"
)

const folder = ".demo"

var hosts = []string{"web1", "web2", "lb1"}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "\nThe demo failed: %v\nThe server's and the agents' logs are in %s/.\n", err, folder)
		os.Exit(1)
	}
	fmt.Printf("\nDone. Every process has stopped; their files are in %s/.\n", folder)
}

func run(ctx context.Context) error {
	d, err := newDemo(ctx)
	if err != nil {
		return err
	}
	defer d.close()
	limit := time.AfterFunc(5*time.Minute, func() { d.fail(errors.New("its steps took more than five minutes")) })
	for _, step := range []struct {
		title string
		do    func() error
	}{
		{"Start the control plane", d.serve},
		{"Publish the stack and its cookbook, from examples/", d.publish},
		{"Join three hosts, each a real agent with a folder for its root", d.join},
		{"Assign them: Setup runs their layers' recipes", d.assign},
		{"Configure has told the balancer of its peers; fetch a page from each", func() error { return d.visit("web1", "web2") }},
		{"Unassign web2: its Shutdown recipe runs, and the others get Configure", func() error { return d.muster("unassign", "web2", "--wait") }},
		{"The balancer's list has shrunk", func() error { return d.visit("web1") }},
		{"Deploy an app, and publish its next release", d.deploy},
		{"What happened, and why", d.review},
		{"Start the console", d.console},
	} {
		fmt.Printf("\n== %s\n", step.title)
		if err := step.do(); err != nil {
			return err
		}
	}
	limit.Stop()
	if attended() {
		return d.stay()
	}
	return nil
}

func (d *demo) serve() error {
	if err := d.start("server", "bin/muster", "serve", "--data", dataFolder, "--listen", "127.0.0.1:0"); err != nil {
		return err
	}
	return d.await("the server to answer", func() bool {
		_, err := d.output("bin/muster", "stacks")
		return err == nil
	})
}

// publish applies the example's stack file, with the demo's folder and free ports in its custom JSON.
func (d *demo) publish() error {
	text, err := os.ReadFile("examples/muster.yaml")
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(text, &d.stack); err != nil {
		return err
	}
	base, err := filepath.Abs(shopFolder)
	if err != nil {
		return err
	}
	if d.ports, err = freePorts("web1", "web2"); err != nil {
		return err
	}
	d.stack["cookbooks"] = "../examples/cookbooks"
	d.stack["json"] = map[string]any{"shop": map[string]any{"base": base, "address": "127.0.0.1", "ports": d.ports}}
	return d.apply()
}

func (d *demo) apply() error {
	text, err := yaml.Marshal(d.stack)
	if err != nil {
		return err
	}
	path := filepath.Join(folder, "muster.yaml")
	if err := os.WriteFile(path, text, 0o644); err != nil {
		return err
	}
	return d.muster("apply", "-f", path, "--yes")
}

func freePorts(hosts ...string) (map[string]int, error) {
	ports := map[string]int{}
	for _, host := range hosts {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // only at the end, so that the ports differ
		ports[host] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}

func (d *demo) join() error {
	fmt.Println("$ TOKEN=$(bin/muster token create --uses 3)")
	token, err := d.output("bin/muster", "token", "create", "--uses", "3")
	if err != nil {
		return err
	}
	line, err := os.ReadFile(filepath.Join(dataFolder, "endpoint"))
	if err != nil {
		return err
	}
	endpoint := strings.TrimSpace(string(line))
	for _, host := range hosts {
		root := filepath.Join(folder, "hosts", host)
		register := []string{"bin/muster-agent", "register", "--endpoint", endpoint, "--hostname", host, "--root", root, "--token"}
		fmt.Println("$", strings.Join(register, " "), "$TOKEN")
		if _, err := d.output(append(register, token)...); err != nil {
			return err
		}
		if err := d.start(host, "bin/muster-agent", "run", "--root", root); err != nil {
			return err
		}
	}
	err = d.await("the hosts to finish core setup", func() bool {
		list, _ := d.output("bin/muster", "instances", "--json")
		return strings.Count(list, `"Status": "registered"`)+strings.Count(list, `"Status": "setup_failed"`) == len(hosts)
	})
	if err != nil {
		return err
	}
	return d.muster("instances")
}

func (d *demo) assign() error {
	if err := d.muster("assign", "lb1", "--layer", "balancer", "--wait"); err != nil {
		return err
	}
	return d.muster("assign", "web1", "web2", "--layer", "web", "--wait")
}

// visit waits until the balancer lists exactly these hosts, and fetches the page of each.
func (d *demo) visit(want ...string) error {
	path := filepath.Join(shopFolder, "lb1", "peers")
	var list []byte
	var names, urls []string
	err := d.await(fmt.Sprintf("%s to list %v", path, want), func() bool {
		list, _ = os.ReadFile(path) // it appears with the first Configure
		names, urls = nil, nil
		for line := range strings.Lines(string(list)) {
			name, url, _ := strings.Cut(strings.TrimSpace(line), " ")
			names, urls = append(names, name), append(urls, url)
		}
		return slices.Equal(names, want)
	})
	if err != nil {
		return err
	}
	fmt.Printf("$ cat %s\n%s", path, list)
	for i, url := range urls {
		page, err := fetch(url)
		if err != nil {
			return err
		}
		fmt.Printf("GET %s\n%s", url, page)
		if !strings.Contains(page, names[i]) {
			return fmt.Errorf("the page at %s is not %s's", url, names[i])
		}
	}
	return nil
}

func fetch(url string) (string, error) {
	jar, _ := cookiejar.New(nil) // it never fails; the console signs in with a cookie
	resp, err := (&http.Client{Jar: jar, Timeout: 10 * time.Second}).Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	return string(page), err
}

func (d *demo) review() error {
	for _, args := range [][]string{{"instances"}, {"history", "web2"}, {"commands", "lb1"}} {
		if err := d.muster(args...); err != nil {
			return err
		}
	}
	return nil
}
