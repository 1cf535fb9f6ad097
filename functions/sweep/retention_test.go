package sweep_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"muster/events"
	rules "muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
	"muster/test/plane"
)

// lag is how many rounds a blob may outlast the period: one for its record, and two for itself.
const lag = 4

func TestAnIdleStackIsTheSameAfterAYearAsAfterTheRetention(t *testing.T) {
	s := plane.AddShop(plane.NewWorld(t).InMemory())
	for _, name := range []string{"web1", "web2"} {
		s.Hosts = append(s.Hosts, s.Joined(name).WorkAndLog().Assign("web").WorkAndLog())
	}
	for _, letter := range []string{"a", "b"} {
		plane.Ask[operator.Empty](s.World, "UpdateApp", operator.UpdateAppRequest{AppId: s.AppID, AppSpec: operator.AppSpec{Description: &letter}})
		request := s.Request("deploy", letter, operator.Rolling{})
		request.CustomJson = `{"deploy": "` + letter + `"}`
		s.Send(request)
		s.LogAll()
	}
	gone := s.Joined("gone").WorkAndLog()
	plane.Ask[operator.Accepted](s.World, "DeregisterInstance", operator.DeregisterInstanceRequest{InstanceId: gone.Sig.InstanceID, Force: true})
	other := plane.Ask[operator.CreateStackResult](s.World, "CreateStack", operator.CreateStackRequest{Name: "other"}).StackId
	plane.Ask[operator.CreateJoinTokenResult](s.World, "CreateJoinToken", operator.CreateJoinTokenRequest{StackId: other})
	plane.Ask[operator.Empty](s.World, "DeleteStack", operator.DeleteStackRequest{StackId: other})
	s.Upload("name 'unused'")
	s.LogAll()

	fresh := s.Stored()
	s.Days(29, s.Hosts...)
	early := s.Stored()
	for key := range fresh {
		if _, kept := early[key]; !kept && !strings.Contains(key, "/configuration#") && (!strings.HasPrefix(key, "blob:") || strings.HasPrefix(key, "blob:runs/")) {
			t.Errorf("%s went before its time", key)
		}
	}
	s.Days(1+lag, s.Hosts...)
	s.Holds(map[string]int{
		"/configuration#": 2, "/history#": 2, "/command#": 2, "blob:runs/": 2, "deployment": 0, "activity#": 0, "tokens/": 0, "former#": 0, other: 0, gone.Sig.InstanceID: 1,
		"blob:nodes/": 2, "blob:peers/": 1, "blob:rosters/": 1, "blob:json/": 1, "blob:cookbooks/": 2, "blob:apps/": 2,
	})
	settled := s.Stored()
	s.Days(365-30-lag, s.Hosts...)
	later := s.Stored()
	for key := range settled {
		// These are rewritten in place, and none can grow beyond a fixed size.
		if _, kept := later[key]; kept && (strings.HasPrefix(key, "contacts#") || strings.HasSuffix(key, "/watch") || key == "installation/round") {
			later[key] = settled[key]
		}
	}
	if diff := cmp.Diff(settled, later); diff != "" {
		t.Errorf("after a year (-before +after):\n%.3000s", diff)
	}

	// The lists have what is left, and all that is needed still works.
	web1 := s.Hosts[0].Is(rules.Online)
	history := plane.Ask[operator.DescribeInstanceHistoryResult](s.World, "DescribeInstanceHistory", operator.DescribeInstanceHistoryRequest{InstanceId: web1.Sig.InstanceID, AfterSequence: 1}).History
	commands := plane.Ask[operator.DescribeCommandsResult](s.World, "DescribeCommands", operator.DescribeCommandsRequest{InstanceId: web1.Sig.InstanceID}).Commands
	if len(history) != 1 || history[0].Status != "online" || len(commands) != 1 || commands[0].CommandId != web1.Runs[1].CommandID {
		t.Fatalf("web1 has the history %+v and the commands %+v", history, commands)
	}
	if log := plane.Ask[operator.DescribeCommandLogResult](s.World, "DescribeCommandLog", operator.DescribeCommandLogRequest{CommandId: commands[0].CommandId}); log.Size == 0 {
		t.Error("the last Setup has lost its log")
	}
	for operation, request := range map[string]any{
		"DescribeDeployments": operator.DescribeDeploymentsRequest{AppId: s.AppID}, "DescribeActivity": operator.DescribeActivityRequest{StackId: s.StackID},
	} {
		if reply := plane.Ask[json.RawMessage](s.World, operation, request); !strings.HasSuffix(string(reply), ":[]}") {
			t.Errorf("%s gave %s", operation, reply)
		}
	}
	gone.Is(rules.Deleted).Refused(gone.Post(protocol.PathHeartbeat, protocol.HeartbeatRequest{}), protocol.CodeRevoked)
	gone.Refused(gone.Register(s.Token(1)), protocol.CodeRevoked)
	s.Rollback()
	s.Goes("web1=a web2=a")
	run := web1.Last()
	for _, key := range []string{records.CookbooksKey(run.Cookbooks.SHA256), records.NodeKey(web1.Sig.InstanceID, run.Node.SHA256), records.NodesKey(s.StackID, run.Nodes.SHA256)} {
		if _, ok := later["blob:"+key]; !ok {
			t.Errorf("a run needs %s, which is gone", key)
		}
	}
	s.AddHost().Is(rules.Online)
}

func TestABusyStackIsBoundedByItsOwnRetention(t *testing.T) {
	s := plane.AddShop(plane.NewWorld(t).InMemory())
	s.AddHost()
	update := operator.UpdateStackRequest{StackId: s.StackID, Settings: &operator.Settings{RetentionSeconds: 3600}}
	s.Refused(s.Call("UpdateStack", update), "use from 1d to 3650d")
	update.Settings.RetentionSeconds = 2 * rules.MinRetention
	plane.Ask[operator.Empty](s.World, "UpdateStack", update)
	var sizes []int
	for day := range 20 {
		request := s.Request("deploy", "a", operator.Rolling{})
		request.CustomJson = fmt.Sprintf(`{"day": %d}`, day)
		s.Send(request)
		s.LogAll()
		s.Days(1, s.Hosts...)
		sizes = append(sizes, len(s.Stored()))
	}
	if slices.Max(sizes[10:]) != slices.Min(sizes[10:]) {
		t.Errorf("day by day, the store held %v", sizes)
	}
	plane.Ask[operator.Empty](s.World, "DeleteApp", operator.DeleteAppRequest{AppId: s.AppID})
	s.LogAll()
	s.Days(3+lag, s.Hosts...)
	s.Holds(map[string]int{s.AppID: 0, "blob:apps/": 0, "deployment": 0})
}

func TestADeletedMachineLeavesNothing(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1")
	id := s.Instance("web1").ID
	s.Request("web1", rules.Retire)
	s.Run()
	s.Has("web1", rules.Deleted, "")
	s.Days(30 + lag)
	s.Holds(map[string]int{id: 0, "web1": 0, "machine#": 0, "ticket#": 0})
}

func TestAnInstallLineKeepsItsAgentForAsLongAsItsToken(t *testing.T) {
	w := plane.NewWorld(t).InMemory()
	w.Release("1")
	stack := plane.Ask[operator.CreateStackResult](w, "CreateStack", operator.CreateStackRequest{Name: "imaged", AgentVersion: rules.LatestAgent}).StackId
	token := plane.Ask[operator.CreateJoinTokenResult](w, "CreateJoinToken", operator.CreateJoinTokenRequest{StackId: stack, ValidForSeconds: 365 * 24 * 3600})
	w.Days(1)
	w.Release("2")
	w.Days(31 + lag)
	binary := "blob:" + records.AgentKey(records.Digest([]byte("1")))
	w.Holds(map[string]int{"release#1": 0, binary: 1})
	plane.Ask[operator.Empty](w, "DeleteJoinToken", operator.DeleteJoinTokenRequest{TokenId: token.TokenId})
	w.Days(lag)
	w.Holds(map[string]int{binary: 0})
}

func TestOnlyAgentReleasesThatNoOneNeedsAreDeleted(t *testing.T) {
	w := plane.NewWorld(t).InMemory()
	w.Release("1")
	plane.Ask[operator.CreateStackResult](w, "CreateStack", operator.CreateStackRequest{Name: "pinned", AgentVersion: "1"})
	w.Days(1)
	w.Release("2")
	w.Days(40)
	w.Release("3")
	w.Days(29)
	w.Holds(map[string]int{"release#": 3, "blob:agents/": 3})
	w.Days(1)
	w.Refused(w.Call("CreateStack", operator.CreateStackRequest{Name: "late", AgentVersion: "2"}), "no agent version")
	w.Days(lag)
	w.Holds(map[string]int{"release#1": 1, "release#2": 0, "release#3": 1, "blob:agents/": 2})
}

func TestChangesToCookbooksAreDroppedAndMadeAgain(t *testing.T) {
	w := plane.NewWorld(t).InMemory()
	next := w.Definition()
	from := next.CookbooksSha256
	next.CookbooksSha256 = w.Upload("name 'shop' # edited")
	plane.Ask[operator.ApplyStackResult](w, "ApplyStack", next)
	for range 2 {
		_, err := w.DB.CookbookChanges(t.Context(), from, next.CookbooksSha256)
		w.Must(err)
		w.Holds(map[string]int{"blob:changes/": 2})
		w.Days(lag)
		w.Holds(map[string]int{"blob:changes/": 0})
	}
}

// watchedBlobs lets a test act before each step of a deletion.
type watchedBlobs struct {
	ports.Blobs
	before func(step string)
}

func (b watchedBlobs) Scan(ctx context.Context, prefix, after string, limit int) ([]ports.BlobInfo, error) {
	page, err := b.Blobs.Scan(ctx, prefix, after, limit)
	if prefix == "" && after == "" {
		b.before("the notice")
	}
	return page, err
}

func (b watchedBlobs) Delete(ctx context.Context, keys []string) error {
	if len(keys) > 0 {
		b.before("the deletion")
	}
	return b.Blobs.Delete(ctx, keys)
}

func TestAConfigurationStaysWhileARollbackOrAHostNeedsIt(t *testing.T) {
	w := plane.NewWorld(t).InMemory()
	host := w.Joined("web1").Work().Assign("web").Work()
	w.FiveTimes(w.Definition())
	w.FiveTimes(w.Definition())
	w.Days(lag, host)
	w.Holds(map[string]int{"/configuration#": 6, "/configuration#000000000001": 1, "/configuration#000000000007": 1})
	plane.Ask[operator.CreateDeploymentResult](w, "CreateDeployment", operator.CreateDeploymentRequest{StackId: w.StackID, Command: operator.DeploymentCommand{Name: "converge"}})
	w.Days(lag, host.Work())
	w.Holds(map[string]int{"/configuration#": 5, "/configuration#000000000001": 0})
}

func TestABlobThatIsNamedAgainOutlivesItsDeletion(t *testing.T) {
	for step, wantErr := range map[string]error{"the notice": nil, "the deletion": ports.ErrConflict} {
		t.Run("just before "+step, func(t *testing.T) {
			w := plane.NewWorld(t)
			old := w.Definition()
			w.Days(1)
			next := old
			next.CookbooksSha256, next.CustomJson = w.Upload("name 'shop'\nversion '2.0.0'"), ""
			stack, err := w.DB.Stack(t.Context(), w.StackID)
			w.Must(err)
			config, err := w.DB.Configuration(t.Context(), stack)
			w.Must(err)
			texts, err := w.DB.CustomJSON(t.Context(), config.JSONSHA256)
			w.Must(err)
			w.FiveTimes(next)
			w.Days(1)

			collector, raced := w.DB, false
			collector.Blobs = watchedBlobs{w.DB.Blobs, func(now string) {
				if now != step {
					return
				}
				raced = true
				_, putErr := w.DB.PutCustomJSON(t.Context(), texts)
				if _, keepErr := w.DB.KeepCookbooks(t.Context(), old.CookbooksSha256); !errors.Is(putErr, wantErr) || !errors.Is(keepErr, wantErr) {
					t.Errorf("the writers got %v and %v, want %v", putErr, keepErr, wantErr)
				}
			}}
			w.Now = w.Now.Add(records.RoundInterval)
			w.Must(collector.Tidy(t.Context(), w.Clock))
			if !raced {
				t.Fatal("nothing was deleted")
			}
			if wantErr != nil { // the writers were told to try again, and now find the blobs gone
				w.Holds(map[string]int{old.CookbooksSha256: 0, config.JSONSHA256: 0})
				w.Refused(w.Call("ApplyStack", old), "call CreateCookbooksUpload first")
				w.Upload("name 'shop'")
			} else {
				w.Holds(map[string]int{old.CookbooksSha256: 2, config.JSONSHA256: 1})
			}
			w.FiveTimes(old)
			w.Days(lag)
			w.Holds(map[string]int{old.CookbooksSha256: 2, config.JSONSHA256: 1, next.CookbooksSha256: 0})
		})
	}
}

// meteredStore counts the records that are read, and the commits.
type meteredStore struct {
	ports.Store
	gets, scanned, commits int
}

func (s *meteredStore) Get(ctx context.Context, key ports.Key) (ports.Record, error) {
	s.gets++
	return s.Store.Get(ctx, key)
}

func (s *meteredStore) Scan(ctx context.Context, after ports.Key, limit int) ([]ports.Record, ports.Key, error) {
	page, next, err := s.Store.Scan(ctx, after, limit)
	s.scanned += len(page)
	return page, next, err
}

func (s *meteredStore) Commit(ctx context.Context, writes []ports.Write, announce []events.Event) error {
	s.commits++
	return s.Store.Commit(ctx, writes, announce)
}

func TestRetentionIsBoundedInEachRunAndRestsBetweenRounds(t *testing.T) {
	w := plane.NewWorld(t)
	for range 60 {
		var tx records.Tx
		for tx.Room() > 0 {
			tx.AddActivity(records.Activity{StackID: w.StackID, At: w.Now})
		}
		w.Must(w.DB.Commit(t.Context(), &tx))
	}
	w.Now = w.Now.Add(31 * records.RoundInterval)
	run := func() meteredStore {
		meter := &meteredStore{Store: w.DB.Store}
		w.Must(records.DB{Store: meter, Blobs: w.DB.Blobs}.Tidy(t.Context(), w.Clock))
		w.Now = w.Now.Add(time.Minute)
		return *meter
	}
	if first := run(); first.scanned != 5000 {
		t.Errorf("the first run read %d records", first.scanned)
	}
	run()
	w.Holds(map[string]int{"activity#": 0})
	if idle := run(); idle.gets != 1 || idle.scanned+idle.commits > 0 {
		t.Errorf("between rounds, a run made %d reads and %d commits, and scanned %d records", idle.gets, idle.commits, idle.scanned)
	}
}

func TestARecordOfANewerFormatIsRefusedByNameAndLeftAlone(t *testing.T) {
	w := plane.NewWorld(t).WithKey()
	a := w.Joined("web1").Work()
	w.Upload("name 'unused'")
	key := ports.Key{Partition: "stack#" + w.StackID, Sort: "stack"}
	w.Must(w.DB.Store.Commit(t.Context(), []ports.Write{{Key: key, Expect: ports.AnyVersion, Data: []byte(`{"format":3,"record":["anything"]}`)}}, nil))
	before := w.Stored()
	const want = "/stack has format 3, and this Muster reads up to format 2; upgrade Muster"
	w.Refused(w.Call("DescribeStacks", operator.Empty{}), want)
	w.Refused(w.Call("ApplyStack", w.Definition()), want)
	w.Refused(w.Call("ExportRecords", operator.Empty{}), want)
	if reply := a.Post(protocol.PathHeartbeat, protocol.HeartbeatRequest{}); reply.Status != 503 || !strings.Contains(string(reply.Body), want) {
		t.Errorf("the agent got %d: %s", reply.Status, reply.Body)
	}
	for range lag {
		w.Now = w.Now.Add(40 * records.RoundInterval)
		if err := w.DB.Tidy(t.Context(), w.Clock); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("retention gave %v", err)
		}
	}
	after := w.Stored()
	maps.DeleteFunc(before, func(key, _ string) bool { return strings.HasPrefix(key, "contacts#") })
	for key, value := range before {
		if now, kept := after[key]; !kept || now != value {
			t.Errorf("%s was changed", key)
		}
	}
}
