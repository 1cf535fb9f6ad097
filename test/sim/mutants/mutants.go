package main

// mutant is the product without one of its protections: a file in which one text takes the place of another.
type mutant struct {
	// rule is the number of the rule in docs/architecture.md, or else the part of the product.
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
		"result := l.Runner.Recover(l.entry);", "result := (*protocol.Result)(nil);",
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
	{
		"record", "a run that never reported leaves what the host has unknown", "shared/lifecycle/installed.go",
		"n.State, n.CommandID, has.Doubted = Unknown, \"\", true", "n = n.ended(false)",
	},
	{
		"record", "a restore makes what hosts have unknown", "shared/lifecycle/restore.go",
		"now.Installed.forget()", "",
	},
	{
		"backup", "a commit keeps a copy of what a snapshot had", "shared/records/records.go",
		"return db.commitWithCopies(ctx, tx)", "return db.Store.Commit(ctx, tx.writes, tx.events)",
	},
	{
		"backup", "a record that was deleted between pages comes from its copy", "shared/records/snapshot.go",
		"next = amongCopies\n", "_ = next\n",
	},
	{
		"rolling", "a deployment halts beyond its failure limit", "shared/lifecycle/rolling.go",
		"case failures > d.Rolling.MaxFailures:", "case failures > d.Rolling.MaxFailures+1:",
	},
	{
		"rolling", "a host that is lost during its run has failed", "shared/lifecycle/advance.go",
		"MayReboot:\n\t\t\ta.conclude(c, Failed,", "MayReboot:\n\t\t\ta.conclude(c, Skipped,",
	},
	{
		"pins", "a deploy passes only if a host did the work", "shared/lifecycle/rolling.go",
		" && slices.ContainsFunc(v.Targets, Target.worked)", "",
	},
	{
		"catch-up", "a host makes up what it missed", "shared/lifecycle/roll_end.go",
		"w.addCatchUp(c)", "_ = w",
	},
	{
		"catch-up", "a machine that is behind stays out of its groups", "shared/lifecycle/drain.go",
		" > 0 || t.Behind }", " > 0 }",
	},
	{
		"rollout", "only the hosts that a rollout has reached run its candidate", "shared/lifecycle/configuration_history.go",
		"(r.Installed.Configuration.Number == n || r.InAny(c.Candidate.NewLayerIDs))", "len(r.Peer.LayerIDs) > 0",
	},
	{
		"turns", "a machine waits for a batched deployment", "shared/lifecycle/machine_turn.go",
		"id := s.view.Queue.Draining; id != \"\"", "id := s.view.Queue.Draining; false",
	},
	{
		"ec2", "a new machine that is not found is not gone", "shared/lifecycle/machine_reads.go",
		"case seen == nil && l.MayBeUnlisted(s.now),", "case seen == nil && !l.Known,",
	},
	{
		"ec2", "a read that goes back is not believed", "shared/lifecycle/machine_reads.go",
		"seen != nil && s.goesBack():", "false:",
	},
	{
		"ec2", "an allocation is looked for until reads have caught up", "shared/lifecycle/machine_calls.go",
		"applies && now.Sub(since) >= visibleWithin+CallTimeout", "applies && !since.IsZero()",
	},
	{
		"ec2", "a volume is deleted only if that is asked for", "shared/lifecycle/volumes.go",
		"s.l.DeleteVolumes && v.MadeFor == s.Instance.ID", "v.MadeFor == s.Instance.ID",
	},
	{
		"ec2", "a rolling change waits for a healthy target", "shared/lifecycle/target_health.go",
		"case health.Serves:", "case true:",
	},
}
