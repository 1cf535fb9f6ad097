package inspect

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"muster/agent/internal/facts"
	"muster/agent/internal/stackdata"
	"muster/agent/internal/upgrade"
	"muster/shared/protocol"
)

func (i inspection) line(name string, value any) { fmt.Fprintf(i.out, "  %-19s%v\n", name+":", value) }

func (i inspection) agentReport(context.Context) error {
	status, err := upgrade.LastStatus(i.root)
	if err != nil {
		return err
	}
	activity, running, version := "none", "not running", cmp.Or(status.Version, i.agent.Version)
	if s, err := latest(i.history, nil); err == nil {
		activity = fmt.Sprintf("%s at %s UTC", s.Run.Type, date(s))
	}
	if i.agent.Running(i.root) {
		running = "running, and has not reached the server"
		if status.Alive() {
			running = fmt.Sprintf("running as PID %d", status.PID)
		}
	}
	switch {
	case status.Pinned == "":
		version += "; the stack pins none"
	case status.Current:
		version += ", up to date"
	default:
		version += ", not up to date: " + cmp.Or(status.Problem, "the stack pins "+status.Pinned)
	}
	fmt.Fprintln(i.out, "Muster agent")
	i.line("Last activity", activity)
	i.line("Agent status", running)
	i.line("Agent version", version)
	return nil
}

func (i inspection) instanceReport(ctx context.Context) error {
	if err := i.agentReport(ctx); err != nil {
		return err
	}
	s, err := latest(i.history, nil)
	if err != nil {
		return err
	}
	self, host := s.Run.Self, facts.Host()
	ec2 := cmp.Or(self.EC2, &protocol.EC2{})
	var layers []string
	for _, layer := range stackdata.LayersOf(s.Run, self) {
		layers = append(layers, layer.Name)
	}
	fmt.Fprintln(i.out, "Instance")
	for _, field := range [][2]string{
		{"Stack", s.Run.Stack.Name}, {"Layers", strings.Join(layers, ", ")}, {"Hostname", self.Hostname},
		{"EC2 instance ID", ec2.InstanceID}, {"EC2 instance type", ec2.InstanceType}, {"Architecture", host.Architecture},
		{"Memory", fmt.Sprintf("%d MiB", host.MemoryKB>>10)}, {"CPUs", fmt.Sprint(host.CPUs)},
		{"Region", s.Run.Stack.Region}, {"Availability zone", ec2.AvailabilityZone}, {"Public IP", self.PublicIP}, {"Private IP", self.PrivateIP},
	} {
		i.line(field[0], cmp.Or(field[1], "none"))
	}
	return nil
}
