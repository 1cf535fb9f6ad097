// Package doctor examines an installation through its API, and says what to fix.
package doctor

import (
	"context"
	"fmt"
	"strings"

	"muster/shared/client"
	"muster/shared/operator"
)

// Verdict says how a check went.
type Verdict string

// The verdicts. Only a Problem makes the examination fail.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	Problem Verdict = "problem"
)

// Finding is the outcome of one check.
type Finding struct {
	Check   string
	Verdict Verdict
	Detail  string `json:",omitempty"`
	Fix     string `json:",omitempty"`
}

// Doctor reports each finding as it is made.
type Doctor struct {
	API    *client.Client
	Report func(Finding)
}

// longBacklog is more than a burst of a thousand hosts leaves waiting.
const longBacklog = 5000

const seeLogs = "read the control plane's log (on AWS, the function's log group), and deploy again if a resource or a permission is missing"

// Examine checks the endpoint, the caller's permissions, the control plane, its AWS account, and the stored data, doorbells and alerts of the named stack, or else of all.
// It reports whether the API answers at all.
func (d Doctor) Examine(ctx context.Context, stackName string) (reached bool) {
	request := operator.DescribeStacksRequest{}
	if stackName != "" {
		request.Names = []string{stackName}
	}
	stacks, err := d.API.DescribeStacks(ctx, request)
	if client.IsRefusal(err, operator.ResourceNotFoundException) {
		d.Report(Finding{Check: "stack " + stackName, Verdict: Problem, Detail: err.Error()})
	} else if err != nil {
		d.Report(Finding{Check: "endpoint", Verdict: Problem, Detail: err.Error()}) // the client's errors say what to do
		return false
	}
	endpoint, _ := d.API.Endpoint() // it has just answered
	d.Report(Finding{Check: "endpoint", Verdict: OK, Detail: fmt.Sprint(endpoint)})
	if health, err := d.API.DescribeInstallation(ctx); !client.IsRefusal(err, operator.AccessDenied) {
		d.Report(d.permissions(ctx))
		d.controlPlane(health, err)
		d.account(ctx, endpoint.Hostname())
	} else {
		d.Report(Finding{Check: "permissions", Verdict: OK, Detail: "member: only your stacks are checked, and an admin can check the installation"})
	}
	for _, s := range stacks {
		if s.Alarm != "" {
			d.Report(Finding{Check: "stack " + s.Name, Verdict: Problem, Detail: s.Alarm})
		}
		d.storedData(ctx, s)
		d.doorbells(ctx, s)
		d.alerts(ctx, s)
	}
	return true
}

func (d Doctor) storedData(ctx context.Context, s operator.Stack) {
	check := "data of " + s.Name
	found, err := d.API.DescribeDamage(ctx, operator.DescribeDamageRequest{StackId: s.StackId})
	for _, damage := range found {
		d.Report(Finding{check, Problem, damage.What + " is missing or damaged", damage.Fix})
	}
	if err != nil {
		d.Report(Finding{check, Problem, err.Error(), seeLogs})
	} else if len(found) == 0 {
		d.Report(Finding{Check: check, Verdict: OK})
	}
}

func (d Doctor) permissions(ctx context.Context) Finding {
	for _, level := range [][2]string{{"ApplyStack", "admin: you may change stacks"}, {"CreateDeployment", "deployer: you may run commands, but not change stacks"}} {
		if may, err := d.API.May(ctx, level[0]); err != nil {
			return Finding{Check: "permissions", Verdict: Problem, Detail: err.Error()}
		} else if may {
			return Finding{Check: "permissions", Verdict: OK, Detail: level[1]}
		}
	}
	return Finding{"permissions", Warning, "viewer: you may only look", "to do more, have the installation's deployer or admin policy attached"}
}

func (d Doctor) controlPlane(health operator.DescribeInstallationResult, err error) {
	if err != nil {
		d.Report(Finding{"control plane", Problem, err.Error(), seeLogs})
		return
	}
	for _, check := range health.Checks {
		switch {
		case check.Problem == "":
			d.Report(Finding{Check: check.Name, Verdict: OK})
		case check.Name == "agent":
			d.Report(Finding{check.Name, Warning, check.Problem, "on AWS the first sweep publishes it, so wait a minute or read the sweep's log; give `muster serve` --agents"})
		case check.Name == "sweep":
			d.Report(Finding{check.Name, Problem, check.Problem, "check that the sweep's schedule is enabled, then the logs of the sweep and lifecycle functions"})
		default:
			d.Report(Finding{check.Name, Problem, check.Problem, seeLogs})
		}
	}
	if health.Backups != nil {
		d.Report(judgeBackups(*health.Backups))
	}
	for _, q := range health.Queues {
		finding := Finding{Check: "queue " + q.Name, Verdict: OK, Detail: fmt.Sprintf("%d waiting, %d dead", q.Waiting, q.DeadLetters)}
		switch {
		case q.DeadLetters > 0:
			finding.Verdict, finding.Fix = Problem, "see `muster dead-letters list` and the "+q.Name+" function's log, then resend or drop them"
		case q.Waiting > longBacklog:
			finding.Verdict, finding.Fix = Warning, "if the number does not fall, check whether the "+q.Name+" function is throttled or failing"
		}
		d.Report(finding)
	}
}

// some names the first few of many.
func some(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
