package main

// mutant is the product without one of its protections: a file in which one text takes the place of another.
type mutant struct {
	// rule is the number of the rule in docs/architecture.md.
	rule, lacks    string
	file, old, new string
}

var mutants = []mutant{
	{
		"1", "a commit depends on the instance's version", "shared/records/instances.go",
		"tx.put(instanceKey(i.ID), before.Version, i)", "tx.put(instanceKey(i.ID), ports.AnyVersion, i)",
	},
	{
		"2", "only the awaited command moves an instance", "shared/lifecycle/advance.go",
		"awaited := c.ID == a.Instance.Awaits", "awaited := c.Type == protocol.Setup || c.preempts()",
	},
	{
		"4", "the sweep hints at busy instances", "shared/lifecycle/watch.go",
		"behind || r.Busy || lost", "behind || lost",
	},
	{
		"6", "an agent never runs a command that was acknowledged before", "agent/loop/job.go",
		"case command.Started:", "case false:",
	},
	{
		"6", "an agent that starts kills what the last one left", "agent/loop/loop.go",
		"result := l.Runner.Recover(l.entry); result != nil", "result := (*protocol.Result)(nil); result != nil",
	},
	{
		"7", "a Configure counts for the roster that it started with", "shared/lifecycle/configure.go",
		"i.RosterTried = max(i.RosterTried, c.Roster)", "i.RosterTried = max(i.RosterTried, a.view.Watch.Number)",
	},
	{
		"7", "leaving and returning is a change", "shared/lifecycle/configure.go",
		"i.Arrivals++", "i.Arrivals = 1",
	},
	{
		"compute", "a launch is made again with the same token", "functions/compute/call.go",
		"ClientToken: launch.ClientToken,", "ClientToken: rand.Text(),",
	},
}
