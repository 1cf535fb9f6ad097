package functions_test

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/events"
	"muster/functions/compute"
	rules "muster/shared/lifecycle"
	"muster/shared/local"
	"muster/shared/operator"
	"muster/shared/protocol"
	"muster/shared/records"
	"muster/test/memory"
)

// snapshot is a backup, as the API gives it.
type snapshot struct {
	source  operator.BackupSource
	records []operator.BackupRecord
	opened  []operator.BackupBlob
	blobs   map[string][]byte
}

func (w *world) backUp() snapshot {
	w.t.Helper()
	page := ask[operator.ExportRecordsResult](w, "ExportRecords", operator.ExportRequest{})
	s := snapshot{source: page.Source, records: page.Records, blobs: map[string][]byte{}}
	for _, blob := range ask[operator.ExportBlobsResult](w, "ExportBlobs", operator.ExportRequest{}).Blobs {
		if blob.Content != nil {
			s.opened = append(s.opened, blob)
			continue
		}
		r, err := w.db.Blobs.Open(w.t.Context(), blob.Key)
		w.must(err)
		s.blobs[blob.Key], err = io.ReadAll(r)
		w.must(err)
		r.Close()
	}
	return s
}

// lose gives the world an empty store, other blobs and another key. Its hosts and machines stay.
func (w *world) lose() {
	blobs, err := local.OpenBlobs(w.t.TempDir(), nil, w.clock)
	w.must(err)
	w.db = records.DB{Blobs: blobs, Store: memory.NewStore(func(batch []events.Event) { _ = w.stream.Send(w.t.Context(), batch, 0) })}
	w.api.DB, w.compute.DB, w.compute.Secrets = w.db, w.db, w.withKey().api.Secrets
	w.stream.waiting, w.toLifecycle.waiting, w.toCompute.waiting, w.toDispatch.waiting = nil, nil, nil, nil
}

func (s snapshot) begin(leaveMachines bool) operator.BeginRestoreRequest {
	return operator.BeginRestoreRequest{
		RecordFormat: s.source.RecordFormat, Origin: s.source.Origin, Machines: len(s.source.Machines), MachineNames: s.source.Machines, LeaveMachines: leaveMachines,
	}
}

// fill does all of a restore but finish it.
func (w *world) fill(s snapshot, leaveMachines bool) operator.RestoreRequest {
	w.t.Helper()
	id := ask[operator.BeginRestoreResult](w, "BeginRestore", s.begin(leaveMachines)).RestoreId
	ask[operator.RestoreResult](w, "ClearRecords", operator.RestoreRequest{RestoreId: id})
	for key, data := range s.blobs {
		w.must(w.db.Blobs.Put(w.t.Context(), key, data))
	}
	renamed := slices.Clone(s.records)
	for n, blob := range ask[operator.RestoreResult](w, "ImportBlobs", operator.RestoreRequest{RestoreId: id, Blobs: s.opened}).Blobs {
		for r := range renamed {
			renamed[r].Data = json.RawMessage(strings.ReplaceAll(string(renamed[r].Data), s.opened[n].Sha256, blob.Sha256))
		}
	}
	ask[operator.RestoreResult](w, "ImportRecords", operator.RestoreRequest{RestoreId: id, Records: renamed})
	return operator.RestoreRequest{RestoreId: id}
}

func (w *world) goBackTo(s snapshot, leaveMachines bool) {
	w.t.Helper()
	w.lose()
	ask[operator.RestoreResult](w, "FinishRestore", w.fill(s, leaveMachines))
}

func TestNoDeployRunsTwiceAndNoIDIsGivenTwiceAfterGoingBack(t *testing.T) {
	for name, advance := range map[string]func(*shop){
		"before its first host is admitted": func(*shop) {},
		"while its command waits":           func(s *shop) { s.settle() },
		"between batches":                   func(s *shop) { s.wave() },
		"while its order waits": func(s *shop) {
			ids, _, err := s.db.RunningDeploymentIDs(t.Context(), s.stackID, records.Page{})
			s.must(err)
			d, err := s.db.Deployment(t.Context(), ids[0])
			s.must(err)
			s.must(s.db.Admit(t.Context(), d, d.InstanceIDs[0], s.clock))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, 2)
			s.withKey().minute()
			s.goes("")
			id := s.deploy("a", "1")
			advance(s)
			backup := s.backUp()
			for range 3 {
				s.wave()
			}
			s.stands(id, "successful", "")
			for range 2 {
				s.goBackTo(backup, false)
				// The instances are looked at before the deployment, which so cannot take its order back.
				for _, a := range s.hosts {
					s.must(s.toLifecycle.Send(t.Context(), []events.Event{rules.Instance{ID: a.sig.InstanceID, StackID: s.stackID}.Hint(s.now)}, 0))
				}
				s.goes("")
				s.minutes(2)
				s.goes("")
				s.stands(id, "failed", "restored from a backup")
				s.deploy("b", "")
				s.goes("web1=b web2=b")
			}
			for _, a := range s.hosts {
				seen := map[string]bool{}
				for _, run := range a.is(rules.Online).runs {
					if seen[run.CommandID] {
						t.Errorf("%s got two commands named %s", a.name, run.CommandID)
					}
					seen[run.CommandID] = true
				}
			}
		})
	}
}

func TestRestoredHostsGetTheirTimeToBeHeardAndThenTheRestoredPeers(t *testing.T) {
	w := newWorld(t).withKey()
	a := w.joined("web1").work().assign("web").work()
	for range 12 {
		a.work().minute()
	}
	backup, token := w.backUp(), w.token(1)
	w.now = w.now.Add(30 * time.Second)
	w.goBackTo(backup, false)
	for range 4 {
		w.minute()
	}
	ran := len(a.is(rules.Online).runs)
	a.next()
	if a.work(); len(a.runs) != ran+1 || a.last().Type != protocol.Configure {
		t.Errorf("the host then ran %+v", a.runs[ran:])
	}
	w.refused(w.agent("new").register(token), protocol.CodeBadToken)
}

func TestAHostThatIsMovedLateIsNotLostForSixHours(t *testing.T) {
	w := newWorld(t).withKey()
	moved, late := w.joined("web1").work().assign("web").work(), w.joined("web2").work().assign("web").work()
	w.minute()
	w.goBackTo(w.backUp(), false)
	for range 355 {
		moved.work().minute()
	}
	late.is(rules.Online)
	if alarm := ask[operator.DescribeStacksResult](w, "DescribeStacks", operator.DescribeStacksRequest{}).Stacks[0].Alarm; !strings.Contains(alarm, "since the restore") {
		t.Errorf("the alarm is %q", alarm)
	}
	for range 10 {
		moved.work().minute()
	}
	late.is(rules.ConnectionLost)
}

func TestSecretsInRecordsOpenUnderAnotherKey(t *testing.T) {
	w := newWorld(t).withKey()
	w.api.Databases = oneDatabase{}
	login := operator.UpdateRdsDbInstanceRequest{RdsDbInstanceArn: "arn:aws:rds:eu-west-1:123456789012:db:shop", DbUser: "app", DbPassword: "hunter2"}
	ask[operator.Empty](w, "RegisterRdsDbInstance", operator.RegisterRdsDbInstanceRequest{StackId: w.stackID, UpdateRdsDbInstanceRequest: login})
	update := operator.UpdateStackRequest{StackId: w.stackID}
	update.CustomCookbooksSource = &operator.CookbooksSource{Type: "git", Url: "https://git.example.test/c.git", Password: "word", SshKey: "key"}
	ask[operator.Empty](w, "UpdateStack", update)
	w.goBackTo(w.backUp(), false)

	if d := w.joined("a").work().assign("web").work().runs[1].Databases; len(d) != 1 || d[0].Password != "hunter2" {
		t.Errorf("the run had %+v", d)
	}
	s, err := w.db.Stack(t.Context(), w.stackID)
	w.must(err)
	for want, sealed := range map[string][]byte{"word": s.CookbooksSource.SealedPassword, "key": s.CookbooksSource.SealedSSHKey} {
		if got, err := w.api.Secrets.Open(t.Context(), s.ID, sealed); string(got) != want {
			t.Errorf("opened %q (%v), want %q", got, err, want)
		}
	}
}

// machineSite has a machine online, in an installation whose machines outlive it.
func machineSite(t *testing.T) *site {
	s := newSite(t)
	s.api.Origin, s.api.Secrets = "here", s.compute.Secrets
	return s.online(plain, "web1")
}

func TestNothingActsOnARestoreThatHasNotFinished(t *testing.T) {
	s := machineSite(t)
	backup := s.backUp()
	s.refused(s.call("BeginRestore", backup.begin(false)), "not empty: it has the stack shop")
	s.lose()
	newer := backup.begin(false)
	newer.RecordFormat++
	s.refused(s.call("BeginRestore", newer), "has format 3, and this Muster reads up to format 2")
	s.holds(map[string]int{"": 0})

	first := s.fill(backup, false)
	before := s.stored()
	s.tell(compute.SpotWarning, "i-1")
	s.days(3)
	if reply := s.agents["i-1"].post(protocol.PathHeartbeat, protocol.HeartbeatRequest{}); reply.Status != http.StatusServiceUnavailable {
		t.Errorf("an agent got %d: %s", reply.Status, reply.Body)
	}
	for _, operation := range []string{"DescribeStacks", "CreateStack", "StopInstance", "ExportRecords"} {
		s.refused(s.call(operation, operator.Empty{}), "run `muster restore` again")
	}
	if after := s.stored(); !maps.Equal(before, after) || len(s.log) > 0 {
		t.Errorf("the store changed, or there were the calls %v", s.log)
	}

	second := s.fill(backup, false)
	s.refused(s.call("FinishRestore", first), "another has taken its place")
	for range 2 {
		ask[operator.RestoreResult](s.world, "FinishRestore", second)
	}
	s.refused(s.call("ClearRecords", second), "has finished")
	s.minutes(2)
	if i := s.has("web1", rules.Online, ""); i.Launched.MachineID != "i-1" {
		t.Errorf("the instance has the machine %q", i.Launched.MachineID)
	}
	s.request("web1", stopGently)
	s.run()
	s.has("web1", rules.Stopped, "")
}

func TestMachinesOfAnotherInstallationAreRefusedOrLeft(t *testing.T) {
	s := machineSite(t)
	s.create(plain, "web2")
	s.request("web1", stopGently)
	backup := s.backUp()
	s.lose()
	s.api.Origin = "there"
	s.refused(s.call("BeginRestore", backup.begin(false)), "web1 (i-1)")
	s.holds(map[string]int{"": 0})

	s.goBackTo(backup, true)
	s.mute = true
	s.minutes(3)
	for name, reason := range map[string]string{"web1": "where the machine i-1 stays", "web2": "made elsewhere"} {
		if i := s.has(name, rules.Stopped, reason); i.Bound() || i.PublicKey != nil || len(i.Queue)+len(i.Orders) > 0 {
			t.Errorf("%s is %+v", name, i)
		}
	}
	s.did("")
	s.mute = false
	s.must(s.slow.Terminate(t.Context(), "i-1", true))
	delete(s.agents, "i-1")
	s.request("web1", rules.Start)
	s.run()
	if i := s.has("web1", rules.Online, ""); i.Launched.MachineID != "i-2" {
		t.Errorf("the instance has the machine %q", i.Launched.MachineID)
	}
}
