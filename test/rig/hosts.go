package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"muster/test/standin"
)

// A host is a folder here, which the agent's --root names. These give it what a real machine has.

// installTools writes the fake amazon-ssm-agent, and the muster-agent that a document finds first on its PATH.
func (p *Plane) installTools() error {
	const wrapper = "#!/bin/sh\nPATH=${PATH#*:} exec muster-agent \"$@\" --root \"$RIG_ROOT\"\n"
	for _, dir := range []string{p.hostTools(), p.documentTools()} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(p.documentTools(), "muster-agent"), []byte(wrapper), 0o755); err != nil {
		return err
	}
	return standin.WriteSSMAgent(p.hostTools(), p.account.url)
}

func (p *Plane) hostTools() string     { return filepath.Join(p.work, ".rig", "host") }
func (p *Plane) documentTools() string { return filepath.Join(p.work, ".rig", "document") }

func (p *Plane) pathWith(dir string) string {
	path := ""
	for _, pair := range p.env {
		if value, ok := strings.CutPrefix(pair, "PATH="); ok {
			path = value
		}
	}
	return "PATH=" + dir + ":" + path
}

// runCommand does the SSM agent's part, on the host that enrolled as the node.
func (p *Plane) runCommand(in standin.Invocation) {
	p.spawn(func() error {
		root := p.machineRoot(in.Node.ID)
		if flag := slices.Index(in.Node.Registrar, "--root"); flag >= 0 {
			root = in.Node.Registrar[flag+1]
		} else if !strings.HasPrefix(in.Node.ID, "i-") {
			return fmt.Errorf("the node %s was not enrolled by a program with --root DIR, but by %q", in.Node.ID, in.Node.Registrar)
		}
		for _, script := range in.Scripts {
			cmd := exec.CommandContext(p.ctx, "sh", "-c", script)
			cmd.Dir, cmd.Env = p.work, []string{
				p.pathWith(p.documentTools()), "RIG_ROOT=" + root, "AWS_EC2_METADATA_DISABLED=true",
				"SSM_COMMAND_ID=" + in.CommandID, "AWS_SSM_INSTANCE_ID=" + in.Node.ID,
			}
			// Scripts stop agents, and a ring may come before one has started. Either asks for its commands when it starts.
			if said, err := cmd.CombinedOutput(); err != nil && !strings.Contains(string(said), "no agent is running") {
				return fmt.Errorf("the document %s failed on %s: %w: %s", in.Document, filepath.Base(root), err, said)
			}
		}
		return nil
	})
}
