package console

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"muster/cli/internal/stock"
)

func TestTheConsoleListensOnlyOnLoopback(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "7451"} {
		if _, err := Listen(address); err == nil || !strings.Contains(err.Error(), "only on loopback") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestHostAndOriginAreCheckedBeforeTheSignature(t *testing.T) {
	handler := guarded(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 7451}, stock.Door{Now: time.Now}, nil)
	for _, c := range []struct{ host, origin, want string }{
		{"127.0.0.1:7451", "", "not signed"},
		{"localhost:7451", "http://localhost:7451", "not signed"},
		{"example.com:7451", "", "does not answer to the name"},
		{"127.0.0.1:7451", "http://127.0.0.1:8080", "does not answer pages"},
		{"127.0.0.1:7451", "null", "does not answer pages"},
	} {
		r, w := httptest.NewRequest(http.MethodPost, "http://"+c.host+"/", nil), httptest.NewRecorder()
		r.Header.Set("X-Amz-Target", "OpsWorks_20130218.DescribeStacks")
		r.Header.Set("Origin", c.origin)
		if handler.ServeHTTP(w, r); w.Code != http.StatusBadRequest || !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%+v: got %d %s", c, w.Code, w.Body)
		}
	}
}
