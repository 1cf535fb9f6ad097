package doctor

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"muster/shared/client"
)

func TestEachFaultIsNamedWithItsFix(t *testing.T) {
	replies := map[string]string{
		"DescribeStacks":       `{"Stacks":[{"StackId":"s","Name":"shop"}]}`,
		"DescribeInstallation": `{"Checks":[{"Name":"key","Problem":"AccessDenied"},{"Name":"sweep","Problem":"late"}],"Queues":[{"Name":"dispatch","DeadLetters":2}]}`,
		"DescribeInstances":    `{"Instances":[{"InstanceId":"e","Status":"connection_lost"}]}`,
		"DescribeDoorbells": `{"Doorbells":[{"Hostname":"a","Kind":"heartbeat-only"},{"Hostname":"b","Kind":"ssm","PingStatus":"ConnectionLost"},
			{"Hostname":"c","Kind":"heartbeat-only"},{"Hostname":"d","Kind":"ssm","PingStatus":"Online"},{"InstanceId":"e","Hostname":"e"}]}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if reply, ok := replies[path.Base(r.URL.Path)]; ok {
			fmt.Fprint(w, reply)
		} else {
			http.Error(w, `{"message":"Forbidden"}`, http.StatusForbidden) // as the gateway does
		}
	}))
	defer server.Close()
	for name, value := range map[string]string{"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": ""} {
		t.Setenv(name, value)
	}
	api, err := client.New(t.Context(), client.Config{Endpoint: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	var report strings.Builder
	d := Doctor{API: api, Report: func(f Finding) { fmt.Fprintf(&report, "%s %s: %s; %s\n", f.Verdict, f.Check, f.Detail, f.Fix) }}
	d.Examine(t.Context(), "")
	d.Smoke(t.Context())
	for _, want := range []string{
		"warning permissions: viewer",
		"problem key: AccessDenied; read the control plane's log",
		"problem sweep: late; check that the sweep's schedule",
		"problem queue dispatch: 0 waiting, 2 dead; see `muster dead-letters list`",
		"warning doorbells of shop: a, c: no doorbell",
		"problem doorbells of shop: b: SSM reports ConnectionLost; check that the SSM agent runs",
		"ok doorbells of shop: d: ssm",
		"problem doorbells of shop: e: the agent is silent",
		"admin policy allows you ApplyStack",
	} {
		if !strings.Contains(report.String(), want) {
			t.Errorf("the report lacks %q:\n%s", want, &report)
		}
	}
}
