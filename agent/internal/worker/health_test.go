package worker

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"muster/shared/protocol"
)

func checked(t *testing.T, probe string, seconds int) error {
	return checkHealth(t.Context(), protocol.Run{
		Self: protocol.Peer{Hostname: "web1"}, Apps: []protocol.App{{Shortname: "shop", Chosen: true}, {Shortname: "other"}},
		HealthCheck: &protocol.HealthCheck{Probe: probe, TimeoutSeconds: seconds, TimeoutSetting: "the-setting"},
	}, io.Discard)
}

func TestAHealthCheckIsTriedUntilItPasses(t *testing.T) {
	var tries atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if tries.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	if err := checked(t, server.URL, 600); err != nil || tries.Load() != 2 {
		t.Errorf("got %v after %d tries", err, tries.Load())
	}
	if err := checked(t, `test "$MUSTER_APP $MUSTER_HOSTNAME" = "shop web1"`, 60); err != nil {
		t.Error(err)
	}
}

func TestAHealthCheckThatFailsOrHangsNamesItsSetting(t *testing.T) {
	for _, probe := range []string{"exit 3", "sleep 600 | cat"} {
		if err := checked(t, probe, 1); !strings.Contains(fmt.Sprint(err), "within 1s") || !strings.HasSuffix(err.Error(), "raise the-setting") {
			t.Errorf("%s: got %v", probe, err)
		}
	}
}
