package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/shared/operator"
	"muster/tools/bench/rig"
)

// cost is what a peer has spent.
type cost struct{ bytes, cpu, files float64 }

// peer is a real agent, with meters on its connections and its folder.
type peer struct {
	name, root string
	pid        int
	wire       *wire
	files      *files
	before     cost
}

func startPeer(s *rig.Server, token, name, root string) (p *peer, err error) {
	p = &peer{name: name, root: root}
	if p.wire, err = tap(s.Ctx, s.Endpoint); err != nil {
		return nil, err
	}
	if _, err := s.Run("bin/muster-agent", "register", "--root", root, "--hostname", name, "--endpoint", p.wire.endpoint, "--token", token); err != nil {
		return nil, err
	}
	temporary := filepath.Join(root, "tmp")
	if err := os.MkdirAll(temporary, 0o700); err != nil {
		return nil, err
	}
	if p.files, err = watch(s.Ctx, root); err != nil {
		return nil, err
	}
	p.pid, err = s.Start(name, []string{"TMPDIR=" + temporary}, "bin/muster-agent", "run", "--root", root)
	return p, err
}

func (p *peer) begin() (err error) {
	p.before, err = p.read()
	return err
}

// end returns the cost since begin.
func (p *peer) end() (cost, error) {
	now, err := p.read()
	return cost{bytes: now.bytes - p.before.bytes, cpu: now.cpu - p.before.cpu, files: now.files}, err
}

// read has the bytes and the CPU since the start, and the files since the last read.
func (p *peer) read() (cost, error) {
	written, filesErr := p.files.take()
	cpu, err := rig.CPU(p.pid)
	return cost{bytes: float64(p.wire.received.Load()), cpu: cpu, files: float64(written)}, cmp.Or(err, filesErr)
}

// check makes sure that core setup listed all hosts, and that the recipe saw the right ones, with what each had saved.
func (p *peer) check(hosts []operator.InstanceSummary, appLayer string) error {
	listed, hostsErr := os.ReadFile(filepath.Join(p.root, "etc/hosts"))
	seen, err := os.ReadFile(filepath.Join(p.root, "seen"))
	if err := cmp.Or(err, hostsErr); err != nil {
		return err
	}
	names := map[string]bool{}
	for name := range strings.FieldsSeq(string(listed)) {
		names[name] = true
	}
	var want []string
	for _, i := range hosts {
		if !names[i.Hostname] {
			return fmt.Errorf("the hosts file of %s lacks %s", p.name, i.Hostname)
		}
		if i.Hostname == p.name || p.name == once || p.name == tenfold || p.name == layer && slices.Contains(i.LayerIds, appLayer) {
			want = append(want, fmt.Sprintf("%s mark-of-%[1]s\n", i.Hostname))
		}
	}
	slices.Sort(want)
	if got := slices.Sorted(strings.Lines(string(seen))); !slices.Equal(got, want) {
		return fmt.Errorf("the recipe %s should have seen %d hosts with their marks, and its file of %d lines differs", p.name, len(want), len(got))
	}
	return nil
}
