package aws_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"

	"muster/events"
	"muster/shared/aws/bucket"
	"muster/shared/aws/bus"
	"muster/shared/aws/queue"
	"muster/shared/aws/table"
	"muster/shared/ports"
	"muster/shared/ports/contract"
	"muster/test/moto"
)

func TestOnlyTheFailedEntriesOfPutEventsAreSentAgain(t *testing.T) {
	var sent []string
	failures := map[string]int{"once": 1, "always": 99}
	config := moto.Config(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Entries []struct{ Detail string } }
		_ = json.NewDecoder(r.Body).Decode(&request)
		var results []map[string]string
		for _, entry := range request.Entries {
			name := made(events.Decode[events.Hint](events.Event{Detail: []byte(entry.Detail)})).StackID
			result := map[string]string{"EventId": "id"}
			if failures[name]--; failures[name] >= 0 {
				result = map[string]string{"ErrorCode": "ThrottlingException", "ErrorMessage": "slow down"}
			}
			if name == "malformed" {
				result = map[string]string{"ErrorCode": "MalformedDetail"}
			}
			sent, results = append(sent, name), append(results, result)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"Entries": results})
	}))
	b := bus.New(config, "bus")
	if err := b.Publish(t.Context(), []events.Event{contract.Hint("malformed"), contract.Hint("good"), contract.Hint("once")}); err != nil || !slices.Equal(sent, []string{"malformed", "good", "once", "once"}) {
		t.Errorf("sent %v, %v", sent, err)
	}
	batch := append(slices.Repeat([]events.Event{contract.Hint("always")}, 10), contract.Hint("last"))
	if err := b.Publish(t.Context(), batch); err == nil || !strings.Contains(err.Error(), "ThrottlingException: slow down") || !slices.Contains(sent, "last") {
		t.Errorf("sent %v, %v", sent, err)
	}
}

func TestAPutWhoseReplyIsLostIsNoConflict(t *testing.T) {
	account, lose := server.NewAccount(), false
	config := moto.Config(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if lose {
			lose = false
			account.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		account.ServeHTTP(w, r)
	}))
	newTable(t, config)
	config.Retryer = func() aws.Retryer { return retry.AddWithMaxBackoffDelay(retry.NewStandard(), time.Millisecond) }
	store, key := table.New(config, "table"), ports.Key{Partition: "p", Sort: "s"}
	for version := range int64(2) {
		lose = true
		if err := store.Commit(t.Context(), []ports.Write{{Key: key, Expect: version, Data: []byte("1")}}, nil); err != nil {
			t.Fatal(err)
		}
	}
	if r := made(store.Get(t.Context(), key)); r.Version != 2 {
		t.Errorf("the version is %d", r.Version)
	}
}

func TestOnlyALostRaceIsAConflict(t *testing.T) {
	for code, want := range map[string]bool{"TransactionConflict": true, "ThrottlingError": true, "ValidationError": false} {
		config := moto.Config(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"__type":"TransactionCanceledException","CancellationReasons":[{"Code":"None"},{"Code":%q}]}`, code)
		}))
		err := table.New(config, "table").Commit(t.Context(), nil, []events.Event{contract.Hint("a")})
		if err == nil || errors.Is(err, ports.ErrConflict) != want {
			t.Errorf("%s gave %v", code, err)
		}
	}
}

// moto checks no signature, so this looks at what S3 would be asked to check.
func TestAnUploadURLSignsLengthChecksumAndExpiry(t *testing.T) {
	upload := made(bucket.New(moto.Config(t, nil), "blobs").UploadURL(t.Context(), "a", strings.Repeat("00", 32), 5))
	query := made(url.Parse(upload.URL)).Query()
	if query.Get("X-Amz-SignedHeaders") != "content-length;host;x-amz-checksum-sha256" || query.Get("X-Amz-Expires") != "900" ||
		len(upload.Headers) != 1 || upload.Headers["X-Amz-Checksum-Sha256"] != strings.Repeat("A", 43)+"=" {
		t.Errorf("got %+v", upload)
	}
}

func TestADeadLetterThatIsNoEventIsNeverResent(t *testing.T) {
	config := moto.Config(t, server.NewAccount())
	live, dead := newQueue(t, config, "live"), newQueue(t, config, "dead")
	dead.sendRaw("garbage")
	backlog := queue.Backlog{Live: live.Queue, Dead: dead.Queue}
	err := backlog.Sift(t.Context(), func(ports.DeadLetter) ports.Fate { return ports.Resend })
	if waiting, dead, _ := backlog.Depth(t.Context()); err != nil || waiting != 0 || dead != 1 {
		t.Errorf("%d wait and %d are dead (%v)", waiting, dead, err)
	}
}
