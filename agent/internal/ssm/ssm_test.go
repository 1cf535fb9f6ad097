package ssm

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"muster/agent/internal/state"
	"muster/shared/aws/runcommand"
	"muster/shared/protocol"
	"muster/test/moto"
	"muster/test/standin"
)

// fakeProgram notes its arguments, and names its node after the activation. Like the real one, -clear leaves the file.
const fakeProgram = `#!/bin/sh
echo "$*" >>"$ROOT/calls"
[ "$3" != refused ] || { echo "bad code $3"; exit 1; }
[ "$2" = -clear ] || echo "{\"ManagedInstanceID\": \"mi-$5\"}" >"$ROOT/` + registrationFile + `"
`

type machine struct {
	Host
	t *testing.T
	// code is that of the next activation, and current is the ID of the last.
	code, current string
	made          int
	metadataCalls atomic.Int32
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func newMachine(t *testing.T) *machine {
	m := &machine{Host: Host{Root: state.Root(t.TempDir()), Log: io.Discard}, t: t, code: "code"}
	must(t, m.Root.Prepare())
	must(t, os.MkdirAll(filepath.Dir(m.Root.Path(registrationFile)), 0o755))
	m.write("bin/"+program, fakeProgram)
	m.write("calls", "")
	t.Setenv("ROOT", string(m.Root))
	t.Setenv("PATH", m.Root.Path("bin"))
	metadata := httptest.NewServer(http.HandlerFunc(m.serveMetadata))
	t.Cleanup(metadata.Close)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata.URL)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "false")
	return m
}

func (m *machine) serveMetadata(w http.ResponseWriter, r *http.Request) {
	m.metadataCalls.Add(1)
	switch {
	case r.Method == http.MethodPut && r.URL.Path == "/latest/api/token":
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
		fmt.Fprint(w, "session")
	case r.Header.Get("X-Aws-Ec2-Metadata-Token") != "session":
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/latest/meta-data/placement/region":
		fmt.Fprint(w, moto.Region)
	case r.URL.Path == "/latest/meta-data/identity-credentials/ec2/security-credentials/ec2-instance":
		fmt.Fprint(w, `{"Code": "Success", "AccessKeyId": "ASIATEST", "SecretAccessKey": "secret", "Token": "token"}`)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (m *machine) write(name, text string) {
	must(m.t, os.MkdirAll(filepath.Dir(m.Root.Path(name)), 0o755))
	must(m.t, os.WriteFile(m.Root.Path(name), []byte(text), 0o755))
}

func (m *machine) enrol() error {
	return m.Enrol(m.t.Context(), protocol.SSM{Region: "r"}, "web1", func(_ context.Context, r protocol.EnrolRequest) (protocol.EnrolReply, error) {
		if m.current != "" && r.UsedActivationID == m.current {
			return protocol.EnrolReply{}, nil
		}
		m.made++
		m.current = fmt.Sprint(m.made)
		return protocol.EnrolReply{Activation: &protocol.Activation{ID: m.current, Code: m.code}}, nil
	})
}

func (m *machine) called(want ...string) {
	m.t.Helper()
	calls, err := os.ReadFile(m.Root.Path("calls"))
	if got := strings.TrimSpace(string(calls)); err != nil || got != strings.Join(want, "\n") {
		m.t.Errorf("the SSM agent got %q (%v), want %q", got, err, want)
	}
}

const (
	first    = "-register -code code -id 1 -region r"
	second   = "-register -code code -id 2 -region r"
	clearing = "-register -clear"
)

func TestAHostEnrolsOnceLeavesAndMayReturn(t *testing.T) {
	m := newMachine(t)
	m.write("sys/class/dmi/id/sys_vendor", "Xen\n")
	must(t, m.enrol())
	must(t, m.enrol())
	must(t, m.Leave(t.Context()))
	must(t, m.Leave(t.Context()))
	must(t, m.enrol())
	if m.called(first, clearing, second); m.metadataCalls.Load() > 0 {
		t.Error("a host outside EC2 called the metadata service")
	}
}

func TestAnotherRegistrationIsNeitherReplacedNorCleared(t *testing.T) {
	m := newMachine(t)
	must(t, m.enrol())
	m.write(registrationFile, `{"ManagedInstanceID": "mi-theirs"}`)
	wantError(t, m.enrol(), "already registered with SSM as mi-theirs")
	must(t, m.Leave(t.Context()))
	wantError(t, m.enrol(), "already registered with SSM as mi-theirs")
	if m.called(first); m.made != 1 {
		t.Errorf("%d activations were made", m.made)
	}
}

func TestARegistrationCutShortIsStillOurs(t *testing.T) {
	m := newMachine(t)
	must(t, m.enrol())
	must(t, state.Save(m.Root.State(claimFile), claim{ActivationID: "1"}))
	must(t, m.enrol())
	m.called(first, clearing, second)
}

func TestAFailedRegistrationHidesItsCodeAndClaimsNothing(t *testing.T) {
	m := newMachine(t)
	m.code = "refused"
	wantError(t, m.enrol(), "bad code (the code)")
	must(t, m.Leave(t.Context()))
	m.called("-register -code refused -id 1 -region r")
}

func TestAnEC2HostProvesItsID(t *testing.T) {
	for name, dmi := range map[string][2]string{"Nitro": {"Amazon EC2", "1.0"}, "Xen": {"Xen", "4.11.amazon"}} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.write("sys/class/dmi/id/sys_vendor", dmi[0]+"\n")
			m.write("sys/class/dmi/id/bios_version", dmi[1]+"\n")
			var keys standin.Keys
			keys.Add("arn:aws:sts::111122223333:assumed-role/aws:ec2-instance/i-0123abcd", aws.Credentials{AccessKeyID: "ASIATEST", SecretAccessKey: "secret", SessionToken: "token"})
			fleet := runcommand.NewFleet(moto.Config(t, standin.STS{Keys: &keys}), runcommand.Owner{Account: "111122223333"})
			at, err := fleet.Address(t.Context())
			must(t, err)
			var reply protocol.EnrolReply
			must(t, m.Enrol(t.Context(), at, "web1", func(ctx context.Context, r protocol.EnrolRequest) (_ protocol.EnrolReply, err error) {
				reply.EC2InstanceID, err = fleet.Prove(ctx, "web1", *r.EC2)
				return reply, err
			}))
			if m.called(); reply.EC2InstanceID != "i-0123abcd" {
				t.Errorf("got %+v", reply)
			}
		})
	}
}

func TestAnEC2HostThatCannotEnrolSaysWhy(t *testing.T) {
	m := newMachine(t)
	m.write("sys/class/dmi/id/sys_vendor", "Amazon EC2\n")
	wantError(t, m.enrol(), "reaches only EC2 instances in r")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	m.metadataCalls.Store(0)
	if wantError(t, m.enrol(), "AWS_EC2_METADATA_DISABLED"); m.metadataCalls.Load() > 0 {
		t.Error("the metadata service was called")
	}
}
