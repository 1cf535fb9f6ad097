package rig

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/events"
	"muster/shared/installation"
)

// TestABrokenTemplateIsNamed shows that the rig can fail. The script passes with the template as it is, and
// each report comes from a check of the rig's, as a wait that runs out leaves the Plane without a fault.
func TestABrokenTemplateIsNamed(t *testing.T) {
	t.Parallel()
	newPlane := planes(t)
	for _, c := range []struct {
		name string
		// In the resource whose logical id holds where, old becomes new.
		where, old, new string
		report          string
	}{
		{"a rule's type", "DispatchQueueRule", string(events.CommandIssued), "Command Sent", `no rule takes the event "Command Issued" to the dispatch function`},
		{"a rule's source", "LifecycleQueueRule", `"source":["muster"]`, `"source":["mustard"]`, `no rule takes the event .* to the lifecycle function`},
		{"the stream's filter", "RelaySource", "INSERT", "MODIFY", `the filter of \w+ drops a commit's events`},
		{"a variable's name", "DispatchFunction", installation.EnvDocument, "DOCUMENT", `(?s)DispatchFunction\w+ (exited|failed).*` + installation.EnvDocument},
		{"a variable's value", "LifecycleFunction", `"` + installation.EnvTable + `":`, `"` + installation.EnvTable + `":"other","WAS":`, `LifecycleFunction\w+ is not allowed dynamodb:\w+ on \S+table/other`},
		{"a call's permission", "DispatchRole", "ssm:SendCommand", "ssm:ListCommands", `DispatchFunction\w+ is not allowed ssm:SendCommand on \S+document/`},
		{"a transaction's permission", "ApiRole", "dynamodb:PutItem", "dynamodb:TransactWriteItems", `ApiFunction\w+ is not allowed dynamodb:PutItem`},
		{"a signed URL's permission", "ApiRole", "s3:PutObject", "s3:PutObjectAcl", `ApiFunction\w+ is not allowed s3:PutObject`},
		{"a condition", "ApiRole", "ssm.amazonaws.com", "ec2.amazonaws.com", `ApiFunction\w+ is not allowed iam:PassRole`},
		{"a mapping's permission", "LifecycleRole", "sqs:ReceiveMessage", "sqs:ListQueues", `LifecycleFunction\w+ is not allowed sqs:ReceiveMessage`},
		{"a queue's policy", "DispatchQueuePolicy", "events.amazonaws.com", "sns.amazonaws.com", `events.amazonaws.com is not allowed sqs:SendMessage`},
		{"the gateway's permission", "ApiFunctionGateway", "apigateway.amazonaws.com", "s3.amazonaws.com", `apigateway.amazonaws.com is not allowed lambda:InvokeFunction`},
		{"the document's script", "Doorbell", "muster-agent ring", "muster-agent knock", `the document \w+ failed on web1`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newPlane()
			p.Assembly.template = breakIn(t, p.Assembly.template, c.where, c.old, c.new)
			script := &doomed{}
			testscript.RunT(script, only(t, p, "testdata/one-host.txtar"))
			if !script.failed || !regexp.MustCompile(c.report).MatchString(script.log.String()) {
				t.Errorf("the script should fail with %#q; failed: %t\n%s", c.report, script.failed, &script.log)
			}
		})
	}
	t.Run("nothing", func(t *testing.T) {
		t.Parallel()
		testscript.Run(t, only(t, newPlane(), "testdata/one-host.txtar"))
	})
}

func breakIn(t *testing.T, template []byte, where, old, new string) []byte {
	broken, changed := asObject(string(template)), false
	resources := broken.at("Resources")
	for id := range resources {
		if text := resources.text(id); strings.Contains(id, where) && strings.Contains(text, old) {
			resources[id], changed = asObject(strings.ReplaceAll(text, old, new)), true
		}
	}
	if !changed {
		t.Fatalf("no resource named like %s holds %s", where, old)
	}
	return []byte(encode(broken))
}

// doomed is a testscript.T that keeps a script's failure to itself.
type doomed struct {
	failed bool
	log    strings.Builder
}

func (d *doomed) Log(args ...any)   { fmt.Fprintln(&d.log, args...) }
func (d *doomed) Fatal(args ...any) { d.Log(args...); d.FailNow() }
func (d *doomed) Skip(args ...any)  { d.Log(args...); runtime.Goexit() }
func (d *doomed) FailNow()          { d.failed = true; runtime.Goexit() }
func (d *doomed) Parallel()         {}
func (d *doomed) Verbose() bool     { return false }

func (d *doomed) Run(_ string, script func(testscript.T)) {
	over := make(chan struct{})
	go func() {
		defer close(over)
		script(d)
	}()
	<-over
}
