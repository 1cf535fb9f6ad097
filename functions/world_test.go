// Package functions_test runs all the handlers together, on the local store and a clock of their own.
package functions_test

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"muster/events"
	"muster/functions/api"
	"muster/functions/compute"
	"muster/functions/dispatch"
	"muster/functions/lifecycle"
	"muster/functions/relay"
	"muster/functions/sweep"
	"muster/shared/cookbooks"
	rules "muster/shared/lifecycle"
	"muster/shared/local"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

type world struct {
	t   *testing.T
	now time.Time
	db  records.DB
	api api.Handler

	stream, toLifecycle, toDispatch, toCompute queue
	// announced keeps every event of every commit.
	announced queue
	// compute has no Machines unless a test launches some.
	compute compute.Handler
	// lossy drops every event but the sweep's own, and doubled delivers each twice, in reverse.
	lossy, doubled bool
	ringErr        error
	// rings has the command type and node of each ring.
	rings []string

	stackID string
	layers  map[string]string
}

type queue struct {
	now     *time.Time
	mu      sync.Mutex
	waiting []events.Event // Time is when each is due
}

func (q *queue) Send(_ context.Context, batch []events.Event, delay time.Duration) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range batch {
		e.Time = q.now.Add(delay)
		q.waiting = append(q.waiting, e)
	}
	return nil
}

func (q *queue) due() (batch []events.Event) {
	q.waiting = slices.DeleteFunc(q.waiting, func(e events.Event) bool {
		if !e.Time.After(*q.now) {
			batch = append(batch, e)
		}
		return !e.Time.After(*q.now)
	})
	return batch
}

func (w *world) Ring(_ context.Context, command protocol.CommandType, doors []ports.Door) []error {
	for _, door := range doors {
		w.rings = append(w.rings, string(command)+" "+door.NodeID)
	}
	return slices.Repeat([]error{w.ringErr}, len(doors))
}

func (w *world) clock() time.Time { return w.now }

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// newWorld has the stack "shop", with the layers web and db.
func newWorld(t *testing.T) *world {
	w := &world{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), layers: map[string]string{}}
	w.stream.now, w.toLifecycle.now, w.toDispatch.now, w.toCompute.now = &w.now, &w.now, &w.now, &w.now
	w.announced.now = &w.now
	store, err := local.OpenStore(filepath.Join(t.TempDir(), "db"), func(batch []events.Event) {
		_ = w.announced.Send(t.Context(), batch, 0)
		if !w.lossy {
			_ = w.stream.Send(t.Context(), batch, 0)
		}
	})
	w.must(err)
	t.Cleanup(func() { store.Close() })
	blobs, err := local.OpenBlobs(t.TempDir(), nil, w.clock)
	w.must(err)
	w.db = records.DB{Store: store, Blobs: blobs}
	w.api = api.Handler{DB: w.db, Now: w.clock, Region: "us-east-1", Account: "1"}
	w.compute = compute.Handler{DB: w.db, Queue: &w.toCompute, Now: w.clock}

	w.stackID = ask[operator.ApplyStackResult](w, "ApplyStack", w.definition()).StackId
	for _, l := range ask[operator.DescribeLayersResult](w, "DescribeLayers", operator.DescribeLayersRequest{StackId: w.stackID}).Layers {
		w.layers[l.Shortname] = l.LayerId
	}
	return w
}

func (w *world) definition() operator.ApplyStackRequest {
	return operator.ApplyStackRequest{
		Name: "shop", CustomJson: `{"a": {"stack": 1, "list": [1], "gone": {"x": 1}}, "big": 12345678901234567890}`,
		CookbooksSha256: w.upload("name 'shop'"),
		Layers: []operator.LayerSpec{
			{Shortname: "web", CustomJson: new(`{"a": {"web": 1, "list": [2], "gone": null}}`),
				CustomRecipes: &operator.Recipes{Setup: []string{"shop::web"}, Configure: []string{"shop::web"}}},
			{Shortname: "db"},
		},
	}
}

// upload stores a cookbook with this metadata and the recipe web, and returns its digest.
func (w *world) upload(metadata string) string {
	dir := w.t.TempDir()
	w.must(os.CopyFS(dir, fstest.MapFS{"metadata.rb": {Data: []byte(metadata)}, "recipes/web.rb": {}}))
	archive, err := cookbooks.Pack(context.Background(), cookbooks.Source(dir))
	w.must(err)
	w.must(w.db.Blobs.Put(w.t.Context(), records.CookbooksKey(records.Digest(archive)), archive))
	return records.Digest(archive)
}

// settle delivers events until none is due.
func (w *world) settle() {
	w.t.Helper()
	bus := local.Bus{ports.LifecycleQueue: &w.toLifecycle, ports.DispatchQueue: &w.toDispatch, ports.ComputeQueue: &w.toCompute}
	advance := lifecycle.Handler{DB: w.db, Queue: &w.toLifecycle, Now: w.clock, Plane: rules.Plane{SweepInterval: sweep.Interval}}
	for busy := true; busy; {
		w.must(errors.Join(relay.Handler{Bus: bus}.Handle(w.t.Context(), w.stream.due())...))
		if err := errors.Join(dispatch.Handler{DB: w.db, Doorbell: w, Fleet: w.api.Fleet}.Handle(w.t.Context(), w.toDispatch.due())...); !errors.Is(err, w.ringErr) {
			w.must(err)
		}
		batch := w.toLifecycle.due()
		w.must(errors.Join(advance.Handle(w.t.Context(), batch)...))
		if w.doubled {
			for _, e := range slices.Backward(batch) {
				w.must(errors.Join(advance.Handle(w.t.Context(), []events.Event{e})...))
			}
		}
		steps := w.toCompute.due()
		w.must(errors.Join(w.compute.Handle(w.t.Context(), steps)...))
		busy = len(batch)+len(steps)+len(w.stream.waiting) > 0
	}
}

// minute lets a minute pass, with its sweep.
func (w *world) minute() {
	w.t.Helper()
	w.now = w.now.Add(time.Minute)
	w.must(sweep.Handler{DB: w.db, Queue: &w.toLifecycle, Compute: &w.toCompute, Now: w.clock}.Run(w.t.Context()))
	w.settle()
}

func (w *world) call(operation string, request any) api.Response {
	body, err := json.Marshal(request)
	w.must(err)
	return w.api.Serve(w.t.Context(), api.Request{Method: http.MethodPost, Path: api.OperatorPath + operation, Body: body, Caller: "op"})
}

func decoded[T any](w *world, r api.Response) (result T) {
	w.t.Helper()
	if r.Status != http.StatusOK {
		w.t.Fatalf("got %d: %s", r.Status, r.Body)
	}
	w.must(json.Unmarshal(r.Body, &result))
	return result
}

func ask[T any](w *world, operation string, request any) T {
	w.t.Helper()
	return decoded[T](w, w.call(operation, request))
}

func (w *world) refused(r api.Response, want string) {
	w.t.Helper()
	if r.Status/100 != 4 || !strings.Contains(string(r.Body), want) {
		w.t.Errorf("got %d: %s; want a refusal with %q", r.Status, r.Body, want)
	}
}

func (w *world) token(uses int) string {
	return ask[operator.CreateJoinTokenResult](w, "CreateJoinToken", operator.CreateJoinTokenRequest{StackId: w.stackID, Uses: uses}).Token
}

// agent speaks the protocol by hand.
type agent struct {
	*world
	name string
	key  ed25519.PrivateKey
	sig  protocol.Signature
	runs []protocol.Run
}

func (w *world) agent(name string) *agent {
	_, key, err := ed25519.GenerateKey(nil)
	w.must(err)
	return &agent{world: w, name: name, key: key, sig: protocol.Signature{Machine: "m", Session: "s"}}
}

func (a *agent) signed(path string, request any) api.Request {
	body, err := json.Marshal(request)
	a.must(err)
	a.sig.Stamp = max(a.sig.Stamp+1, a.now.UnixMicro())
	return api.Request{Method: http.MethodPost, Path: path, Body: body, Signature: a.sig.Sign(a.key, http.MethodPost, path, body)}
}

func (a *agent) post(path string, request any) api.Response {
	return a.api.Serve(a.t.Context(), a.signed(path, request))
}

func (a *agent) register(token string) api.Response {
	return a.post(protocol.PathRegister, protocol.RegisterRequest{
		Token: token, Hostname: a.name, PublicKey: a.key.Public().(ed25519.PublicKey),
		Facts: protocol.Facts{PrivateIP: "192.0.2.1"}, InstanceID: a.sig.InstanceID,
	})
}

// joined is a new agent that has asked to register.
func (w *world) joined(name string) *agent {
	a := w.agent(name)
	a.sig.InstanceID = decoded[protocol.RegisterReply](w, a.register(w.token(1))).InstanceID
	w.settle()
	return a
}

func (a *agent) next() *protocol.Waiting {
	a.t.Helper()
	return decoded[protocol.HeartbeatReply](a.world, a.post(protocol.PathHeartbeat, protocol.HeartbeatRequest{})).Next
}

// work runs every waiting command, with success.
func (a *agent) work() *agent {
	a.t.Helper()
	for a.settle(); a.next() != nil; a.settle() {
		id := a.next().CommandID
		a.runs = append(a.runs, decoded[protocol.Run](a.world, a.post(protocol.PathStart, protocol.StartRequest{CommandID: id})))
		decoded[struct{}](a.world, a.post(protocol.PathFinish, protocol.FinishRequest{CommandID: id, Result: protocol.Result{Outcome: protocol.Succeeded}}))
	}
	return a
}

func (a *agent) assign(layer string) *agent {
	a.t.Helper()
	ask[operator.Accepted](a.world, "AssignInstance", operator.AssignInstanceRequest{InstanceId: a.sig.InstanceID, LayerIds: []string{a.layers[layer]}})
	return a
}

func (a *agent) is(want rules.Status) *agent {
	a.t.Helper()
	request := operator.DescribeInstancesRequest{InstanceIds: []string{a.sig.InstanceID}, IncludeDeleted: true}
	if i := ask[operator.DescribeInstancesResult](a.world, "DescribeInstances", request).Instances[0]; i.Status != string(want) {
		a.t.Fatalf("%s is %s (%s), want %s", a.name, i.Status, i.StatusReason, want)
	}
	return a
}

func (a *agent) last() protocol.Run { return a.runs[len(a.runs)-1] }
