package command

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/shared/client"
	"muster/shared/operator"
)

// server answers each operation with its replies in turn, and then repeats the last.
// A reply that begins with three digits has that HTTP status.
type server struct {
	mu      sync.Mutex
	replies map[string][]string
	calls   []string
}

func serve(t *testing.T, replies map[string][]string) *server {
	t.Helper()
	s := &server{replies: map[string][]string{
		"DescribeStacks":    {`{"Stacks": [{"StackId": "s", "Name": "shop"}]}`},
		"DescribeLayers":    {`{"Layers": [{"LayerId": "l", "Shortname": "web"}]}`},
		"DescribeInstances": {`{"Instances": [{"InstanceId": "1", "Hostname": "web1", "StatusSequence": 9}]}`},
	}}
	for operation, list := range replies {
		s.replies[operation] = list
	}
	listener := httptest.NewServer(s)
	t.Cleanup(listener.Close)
	data := t.TempDir()
	for name, content := range map[string]string{
		"endpoint": listener.URL, "credentials": "[default]\naws_access_key_id=a\naws_secret_access_key=b\n", "muster.yaml": "stack: shop",
	} {
		if err := os.WriteFile(filepath.Join(data, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(data)
	t.Setenv("MUSTER_DATA", data)
	t.Setenv("MUSTER_STACK", "")
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	operation := path.Base(r.URL.Path)
	body, _ := io.ReadAll(r.Body)
	s.calls = append(s.calls, operation+" "+string(body))
	list := s.replies[operation]
	if len(list) == 0 {
		http.NotFound(w, r)
		return
	}
	reply, status := list[0], 0
	if len(list) > 1 {
		s.replies[operation] = list[1:]
	}
	if _, err := fmt.Sscanf(reply, "%3d", &status); err == nil {
		w.WriteHeader(status)
		reply = reply[3:]
	}
	_, _ = io.WriteString(w, reply)
}

func (s *server) wantNoChange(t *testing.T) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, call := range s.calls {
		if !strings.HasPrefix(call, "Describe") && !strings.Contains(call, `"DryRun":true`) {
			t.Errorf("a change was sent: %s", call)
		}
	}
}

// muster runs a command line, and checks its exit code and standard error.
func muster(t *testing.T, line string, wantCode int, wantErrors ...string) (stdout string) {
	t.Helper()
	var out, errs strings.Builder
	root := New("1.2.3")
	root.SetArgs(strings.Fields(line))
	root.SetIn(strings.NewReader("yes\n"))
	root.SetOut(&out)
	root.SetErr(&errs)
	if code := Execute(t.Context(), root); code != wantCode {
		t.Errorf("muster %s exits %d, want %d: %s", line, code, wantCode, &errs)
	}
	for _, want := range wantErrors {
		if !strings.Contains(errs.String(), want) {
			t.Errorf("muster %s does not say %q:\n%s", line, want, &errs)
		}
	}
	return out.String()
}

func TestBadCommandLinesChangeNothing(t *testing.T) {
	s := serve(t, map[string][]string{"ApplyStack": {`{"Changes": [{"Action": "create"}]}`}})
	muster(t, "assign web1 --layer wbe", 1, `no layer "wbe"; did you mean "web"?`)
	muster(t, "instances --stack shpo", 1, `no stack "shpo"; did you mean "shop"?`)
	muster(t, "run a --custom-json [1]", 1, "must be an object")
	muster(t, "apply", 1, "add --yes")
	muster(t, "assgin web1 --layer web", 2, `did you mean "assign"?`)
	muster(t, "assign web1", 2, "name a layer")
	muster(t, "setup", 2, "name a host")
	muster(t, "run a --host=", 2, "cannot be empty")
	muster(t, "unassign web1 --timeout 5s", 2, "needs --wait")
	muster(t, "token create --uses 0", 2, "1 or more")
	s.wantNoChange(t)
}

func TestOneRefusalStopsAllHosts(t *testing.T) {
	s := serve(t, map[string][]string{
		"DescribeInstances": {`{"Instances": [{"InstanceId": "1"}, {"InstanceId": "2"}]}`},
		"AssignInstance":    {`{}`, `400{"__type": "ValidationException", "message": "web2 is online"}`},
	})
	muster(t, "assign web1 web2 --layer web", 1, "web2 is online", "no host was changed")
	s.wantNoChange(t)
}

func TestEmptyListsAreEmptyJSON(t *testing.T) {
	serve(t, map[string][]string{"DescribeLayers": {`{}`}, "DescribeCommands": {`{}`}, "DescribeInstanceHistory": {`{}`}, "DescribeJoinTokens": {`{}`}, "DescribeActivity": {`{}`}})
	for _, line := range []string{"layers", "activity", "history web1", "commands web1", "logs web1", "token list"} {
		if got := muster(t, line+" --json", 0); got != "[]\n" {
			t.Errorf("%s prints %q", line, got)
		}
	}
}

func TestWaitOutlastsAnOutageAndExplainsAFailure(t *testing.T) {
	const log = "\x1b[31mno such user\n"
	serve(t, map[string][]string{
		"AssignInstance": {`{"Sequence": 4}`},
		"DescribeInstanceHistory": append(slices.Repeat([]string{"503"}, 4), `{"History": [{"Sequence": 4, "Status": "assigning"},
			{"Sequence": 5, "Status": "setup_failed", "CommandId": "c"}, {"Sequence": 6, "Status": "online"}]}`),
		"DescribeCommands": {`{"Commands": [{"Hostname": "web1", "Type": "setup", "Status": "failed", "AcknowledgedAt": "2020-01-01T00:00:00+00:00",
			"Failure": {"Message": "it broke", "Resource": "file[x]", "File": "shop/recipes/web.rb", "Line": 7}}]}`},
		"DescribeCommandLog": {fmt.Sprintf(`{"Size": %d, "Chunks": [{"Size": %[1]d, "Url": "/log", "Sha256": %q}]}`, len(log), client.Digest([]byte(log)))},
		"log":                {log},
	})
	out := muster(t, "assign web1 --layer web --wait --json", 1,
		"still waiting", "file[x]", "shop/recipes/web.rb:7", "| no such user", "muster setup web1")
	var hosts []struct{ FailedCommand operator.Command }
	if err := json.Unmarshal([]byte(out), &hosts); err != nil || len(hosts) != 1 || hosts[0].FailedCommand.Status != "failed" {
		t.Errorf("standard output is %s (%v)", out, err)
	}
}

func TestWaitFailsWhenAnotherRequestOvertakesIt(t *testing.T) {
	serve(t, map[string][]string{
		"AssignInstance":          {`{"Sequence": 4}`},
		"DescribeInstanceHistory": {`{"History": [{"Sequence": 4, "Status": "assigning"}, {"Sequence": 5, "Status": "unassigning"}]}`},
	})
	muster(t, "assign web1 --layer web --wait", 1, "web1 became unassigning instead of online")
}

func TestCompletionOffersTheServersNames(t *testing.T) {
	serve(t, nil)
	for line, want := range map[string]string{"assign w": "web1\n", "assign --layer w": "web\n", "logs --stack s": "shop\n"} {
		if got := muster(t, "__complete "+line, 0); !strings.HasPrefix(got, want) {
			t.Errorf("%s completes to %q, want %q", line, got, want)
		}
	}
}

func TestConfiguresNeverHideTheSetup(t *testing.T) {
	for _, c := range []struct {
		recipes []string
		last    int
		want    string
	}{{nil, 0, "0"}, {[]string{"a"}, 0, "056789"}, {[]string{"a"}, 2, "89"}} {
		var all []operator.Command
		for i := range 10 {
			all = append(all, operator.Command{
				CommandId: fmt.Sprint(i), Type: "configure", Status: "successful", Recipes: c.recipes, AcknowledgedAt: operator.Time{Time: time.Unix(1, 0)},
			})
		}
		all[0].Type = "setup"
		if got := strings.Join(each(worthReading(all, c.last), func(c operator.Command) string { return c.CommandId }), ""); got != c.want {
			t.Errorf("%+v shows %s", c, got)
		}
	}
}
