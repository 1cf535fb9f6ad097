package facts

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
)

func TestEC2IsAskedOnlyOnEC2AndNeverForCredentials(t *testing.T) {
	var asked atomic.Int32
	values := map[string]string{
		"instance-id": "i-1", "placement/availability-zone": "eu-west-1a", "security-groups": "a\nb", "mac": "02:00",
		"network/interfaces/macs/02:00/vpc-id": "vpc-1",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		value, known := values[strings.TrimPrefix(r.URL.Path, "/latest/meta-data/")]
		switch {
		case r.Method == http.MethodPut:
			w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
			fmt.Fprint(w, "token")
		case r.Header.Get("X-Aws-Ec2-Metadata-Token") != "token" || strings.Contains(r.URL.Path, "credentials"):
			t.Errorf("asked for %s with %v", r.URL, r.Header)
		case known:
			fmt.Fprint(w, value)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.URL)
	vendor := func(name string) fstest.MapFS {
		return fstest.MapFS{"sys/class/dmi/id/sys_vendor": {Data: []byte(name)}}
	}
	for _, c := range [][2]string{{"Amazon EC2\n", "true"}, {"QEMU\n", "false"}} {
		t.Setenv("AWS_EC2_METADATA_DISABLED", c[1])
		if fact, err := ec2Fact(t.Context(), vendor(c[0])); fact != nil || err != nil || asked.Load() != 0 {
			t.Fatalf("%q gives %v and %v, after %d requests", c, fact, err, asked.Load())
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "false")
	fact, err := ec2Fact(t.Context(), vendor("Amazon EC2\n"))
	got, _ := json.Marshal(fact)
	const want = `{"instance_id":"i-1","mac":"02:00","network_interfaces_macs":{"02:00":{"vpc_id":"vpc-1"}},` +
		`"placement_availability_zone":"eu-west-1a","security_groups":["a","b"]}`
	if err != nil || string(got) != want {
		t.Errorf("got %s and %v", got, err)
	}
}
