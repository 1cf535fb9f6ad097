package functions_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
)

// shop is a world with the app "shop", and hosts in a layer that deploys it.
type shop struct {
	*world
	appID string
	hosts []*agent
}

func commit(letter string) string { return strings.Repeat(letter, 40) }

var shopSource = operator.Source{Type: "git", Url: "https://git.example.com/shop.git", Revision: "main"}

func addShop(w *world) *shop {
	recipes := []string{"shop::web"}
	ask[operator.Empty](w, "UpdateLayer", operator.UpdateLayerRequest{LayerId: w.layers["web"], LayerSpec: operator.LayerSpec{
		CustomRecipes: &operator.Recipes{Deploy: recipes, Undeploy: recipes},
	}})
	request := operator.CreateAppRequest{StackId: w.stackID, AppSpec: operator.AppSpec{Name: "Shop", Type: "other", AppSource: &shopSource}}
	return &shop{world: w, appID: ask[operator.CreateAppResult](w, "CreateApp", request).AppId}
}

func newShop(t *testing.T, hosts int) *shop {
	s := addShop(newWorld(t))
	for range hosts {
		s.addHost()
	}
	return s
}

func (s *shop) addHost() *agent {
	a := s.joined(fmt.Sprintf("web%d", len(s.hosts)+1)).work().assign("web").work()
	s.hosts = append(s.hosts, a)
	return a
}

func (s *shop) request(command, letter string, rolling operator.Rolling) operator.CreateDeploymentRequest {
	return operator.CreateDeploymentRequest{
		StackId: s.stackID, AppId: s.appID, Command: operator.DeploymentCommand{Name: command}, Revision: commit(letter), Rolling: rolling,
	}
}

func (s *shop) send(r operator.CreateDeploymentRequest) string {
	s.t.Helper()
	return ask[operator.CreateDeploymentResult](s.world, "CreateDeployment", r).DeploymentId
}

func (s *shop) deploy(letter, batch string) string {
	s.t.Helper()
	return s.send(s.request("deploy", letter, operator.Rolling{Batch: batch}))
}

func (s *shop) rollback() string {
	s.t.Helper()
	return s.send(s.request("rollback", "", operator.Rolling{}))
}

// wave starts all the commands that wait, and then ends them. It returns those that were for an app, as host=revision.
func (s *shop) wave(failing ...string) string {
	s.t.Helper()
	s.settle()
	var ran []string
	var running []*agent
	for _, a := range s.hosts {
		for next := a.next(); next != nil; next = a.next() {
			a.runs = append(a.runs, decoded[protocol.Run](s.world, a.post(protocol.PathStart, protocol.StartRequest{CommandID: next.CommandID})))
			if next.Type != protocol.Configure {
				app := a.last().Apps[0]
				running, ran = append(running, a), append(ran, a.name+"="+app.Source.Revision[:1]+map[bool]string{true: "+migrate"}[app.Migrate])
				break
			}
			a.end(protocol.Succeeded)
		}
	}
	for _, a := range running {
		if slices.Contains(failing, a.name) {
			a.end(protocol.Failed)
		} else {
			a.end(protocol.Succeeded)
		}
	}
	return strings.Join(ran, " ")
}

func (a *agent) end(outcome protocol.Outcome) {
	a.t.Helper()
	decoded[struct{}](a.world, a.post(protocol.PathFinish, protocol.FinishRequest{CommandID: a.last().CommandID, Result: protocol.Result{Outcome: outcome}}))
}

// goes runs waves until none is left, and compares them.
func (s *shop) goes(want string, failing ...string) {
	s.t.Helper()
	var waves []string
	for {
		if s.lossy {
			s.minutes(2)
		}
		wave := s.wave(failing...)
		if wave == "" {
			break
		}
		waves = append(waves, wave)
	}
	if got := strings.Join(waves, " | "); got != want {
		s.t.Fatalf("the hosts ran %q, want %q", got, want)
	}
}

func (s *shop) minutes(n int) {
	for range n {
		for _, a := range s.hosts {
			a.next()
		}
		s.minute()
	}
}

func (s *shop) stands(id, status, halted string) operator.Deployment {
	s.t.Helper()
	d := ask[operator.DescribeDeploymentsResult](s.world, "DescribeDeployments", operator.DescribeDeploymentsRequest{DeploymentIds: []string{id}}).Deployments[0]
	if d.Status != status || !strings.Contains(d.Halted, halted) || halted == "" && d.Halted != "" {
		s.t.Fatalf("the deployment is %s and halted by %q, want %s and %q", d.Status, d.Halted, status, halted)
	}
	return d
}

func (s *shop) app() operator.App {
	return ask[operator.DescribeAppsResult](s.world, "DescribeApps", operator.DescribeAppsRequest{AppIds: []string{s.appID}}).Apps[0]
}

func (s *shop) pins(letter string) {
	s.t.Helper()
	if got := s.app().PinnedRevision; got != commit(letter) {
		s.t.Fatalf("the pin is %q, want %q", got, commit(letter))
	}
}

func TestComplaint08OneInstanceMigratesBeforeAnyOtherDeploys(t *testing.T) {
	s := newShop(t, 4)
	s.joined("a-db").work().assign("db").work() // first by name, but without Deploy recipes
	request := s.request("deploy", "a", operator.Rolling{MaxFailures: new(3)})
	request.Command.Args = map[string][]string{"migrate": {"true"}}
	id := s.send(request)
	s.goes("web1=a+migrate | web2=a web3=a web4=a")
	s.stands(id, "successful", "")

	id = s.send(request)
	s.goes("web1=a+migrate", "web1")
	s.stands(id, "failed", "the migration did not succeed")
}

func TestComplaint09BatchesHaltAtTheLimitAndOneCommandRollsBack(t *testing.T) {
	for _, events := range []string{"delivered", "doubled", "lost"} {
		t.Run(events, func(t *testing.T) {
			s := newShop(t, 5)
			s.doubled, s.lossy = events == "doubled", events == "lost"
			s.deploy("a", "40%")
			s.goes("web1=a web2=a | web3=a web4=a | web5=a")

			id := s.send(s.request("deploy", "b", operator.Rolling{Batch: "1", MaxFailures: new(1), HealthCheck: "true"}))
			s.goes("web1=b | web2=b | web3=b", "web1", "web3")
			if check := s.hosts[0].last().HealthCheck; check == nil || check.Probe != "true" {
				t.Errorf("the health check is %+v", check)
			}
			s.minutes(2)
			s.stands(id, "failed", "2 of 5 hosts failed, and max-failures is 1")
			commands := ask[operator.DescribeCommandsResult](s.world, "DescribeCommands", operator.DescribeCommandsRequest{DeploymentId: id}).Commands
			skipped := slices.DeleteFunc(commands, func(c operator.Command) bool {
				return c.Status != "skipped" || !strings.Contains(c.Failure.Message, "max-failures")
			})
			if len(skipped) != 2 {
				t.Errorf("skipped: %+v", skipped)
			}
			s.pins("a")

			id = s.rollback()
			s.goes("web1=a | web2=a | web3=a")
			s.stands(id, "successful", "")
		})
	}
}

func TestARollbackOfSomeHostsRemembersTheOthers(t *testing.T) {
	s := newShop(t, 3)
	for _, letter := range []string{"a", "b", "c"} {
		s.deploy(letter, "")
		s.wave(map[string]string{"c": "web1"}[letter])
	}
	one := s.request("rollback", "", operator.Rolling{})
	one.InstanceIds = []string{s.hosts[0].sig.InstanceID}
	s.settle()
	s.send(one)
	s.goes("web1=b")
	ask[operator.Empty](s.world, "UnassignInstance", map[string]string{"InstanceId": s.hosts[2].sig.InstanceID})
	s.hosts[2].work()
	s.rollback()
	s.goes("web2=b")
	s.rollback()
	s.goes("web1=a web2=a")
}

func TestAHostWithoutDeployRecipesHasNoHealthCheck(t *testing.T) {
	s := newShop(t, 0)
	db := s.joined("db1").work().assign("db").work()
	request := s.request("deploy", "a", operator.Rolling{HealthCheck: "false"})
	request.InstanceIds = []string{db.sig.InstanceID}
	s.send(request)
	if run := db.work().last(); run.Type != protocol.Deploy || run.HealthCheck != nil {
		t.Errorf("its %s had the check %+v", run.Type, run.HealthCheck)
	}
}

func TestRollbackStepsBackThroughFiveGoodRevisions(t *testing.T) {
	s := newShop(t, 1)
	for _, letter := range strings.Split("abccdef", "") {
		s.deploy(letter, "")
		s.goes("web1=" + letter)
	}
	s.rollback()
	s.goes("web1=e", "web1")
	for _, letter := range strings.Split("edcb", "") { // the first is the failed one's second try
		s.rollback()
		s.goes("web1=" + letter)
		s.pins(letter)
	}
	s.refused(s.call("CreateDeployment", s.request("rollback", "", operator.Rolling{})), "no earlier good revision")
}

func TestDeploysToOneAppQueueAndCanBeCancelled(t *testing.T) {
	s := newShop(t, 2)
	first, second, third := s.deploy("a", "1"), s.deploy("b", "1"), s.deploy("c", "1")
	if d := s.stands(second, "running", ""); d.QueuedBehind != first {
		t.Errorf("it is queued behind %q", d.QueuedBehind)
	}
	s.refused(s.call("CreateDeployment", s.request("rollback", "", operator.Rolling{})), "muster cancel")
	ask[operator.Empty](s.world, "CancelDeployment", operator.CancelDeploymentRequest{DeploymentId: second})
	s.goes("web1=a | web2=a | web1=c | web2=c")
	s.stands(second, "failed", "cancelled by op")
	s.refused(s.call("CancelDeployment", operator.CancelDeploymentRequest{DeploymentId: third}), "it has ended")

	id := s.deploy("d", "1")
	s.wave()
	s.settle() // web2 has its command, and has not started it
	ask[operator.Empty](s.world, "CancelDeployment", operator.CancelDeploymentRequest{DeploymentId: id})
	s.goes("")
	s.stands(id, "failed", "cancelled")
	s.pins("c")
	s.rollback()
	s.goes("web1=c")
}

func TestHostsThatSetUpDuringADeployEndOnItsRevision(t *testing.T) {
	s := newShop(t, 2)
	s.deploy("a", "")
	s.goes("web1=a web2=a")
	s.deploy("b", "1")
	s.wave()
	if got := s.addHost().runs[1].Apps[0]; got.Source.Revision != commit("a") || !got.Chosen {
		t.Errorf("the newcomer's Setup got %+v", got)
	}
	s.send(operator.CreateDeploymentRequest{StackId: s.stackID, Command: operator.DeploymentCommand{Name: "setup"}, InstanceIds: []string{s.hosts[0].sig.InstanceID}})
	s.goes("web1=b web2=b | web3=b")
	s.pins("b")
}

func TestALatecomerWhoseSetupFailsDoesNotFailTheDeploy(t *testing.T) {
	s := newShop(t, 1)
	id := s.deploy("a", "")
	late := s.joined("web2").work().assign("web")
	s.settle()
	late.runs = append(late.runs, decoded[protocol.Run](s.world, late.post(protocol.PathStart, protocol.StartRequest{CommandID: late.next().CommandID})))
	s.goes("web1=a")
	s.stands(id, "running", "")
	late.end(protocol.Failed)
	s.settle()
	s.stands(id, "successful", "")
	s.pins("a")
}

func TestDeletingAnAppUndeploysIt(t *testing.T) {
	s := newShop(t, 2)
	s.deploy("a", "1")
	ask[operator.Empty](s.world, "DeleteApp", operator.DeleteAppRequest{AppId: s.appID})
	s.goes("web1=a | web2=a | web1=m web2=m")
	if run := s.hosts[0].last(); run.Type != protocol.Undeploy || !run.Apps[0].Chosen || run.Apps[0].Shortname != "shop" {
		t.Errorf("the last run was %+v", run)
	}
	s.refused(s.call("DescribeApps", operator.DescribeAppsRequest{AppIds: []string{s.appID}}), "ResourceNotFoundException")
}

func TestBadDeploymentsAreRefusedByName(t *testing.T) {
	s := newShop(t, 1)
	for want, change := range map[string]func(*operator.CreateDeploymentRequest){
		"needs an AppId":        func(r *operator.CreateDeploymentRequest) { r.AppId = "" },
		"Unable to find app":    func(r *operator.CreateDeploymentRequest) { r.AppId = "none" },
		"batch must be":         func(r *operator.CreateDeploymentRequest) { r.Rolling.Batch = "101%" },
		"max-failures is -1":    func(r *operator.CreateDeploymentRequest) { r.Rolling.MaxFailures = new(-1) },
		"but no health-check":   func(r *operator.CreateDeploymentRequest) { r.Rolling.HealthTimeoutSeconds = 5 },
		"migrate must be":       func(r *operator.CreateDeploymentRequest) { r.Command.Args = map[string][]string{"migrate": {"yes"}} },
		"only deploy takes one": func(r *operator.CreateDeploymentRequest) { r.Command.Name = "undeploy" },
		"restart the app's":     func(r *operator.CreateDeploymentRequest) { r.Command.Name, r.Revision = "restart", "" },
		"not about one app":     func(r *operator.CreateDeploymentRequest) { r.Command.Name = "configure" },
	} {
		request := s.request("deploy", "a", operator.Rolling{})
		change(&request)
		s.refused(s.call("CreateDeployment", request), want)
	}
	missing := operator.Source{Type: "git", Url: "file://" + t.TempDir()}
	ask[operator.Empty](s.world, "UpdateApp", operator.UpdateAppRequest{AppId: s.appID, AppSpec: operator.AppSpec{AppSource: &missing}})
	s.refused(s.call("CreateDeployment", s.request("deploy", "", operator.Rolling{})), "give a whole commit")
	s.goes("")
}

func newBalancedShop(t *testing.T) (*site, *shop) {
	s := newSite(t)
	app := addShop(s.world)
	s.balance("tg")
	s.online(plain, "web1", "web2").minutes(1)
	s.log = nil
	return s, app
}

func TestEachBatchDrainsFirstAndRejoinsBeforeTheNext(t *testing.T) {
	s, app := newBalancedShop(t)
	s.draining = true
	id := app.deploy("a", "1")
	s.minutes(3)
	s.did("leave tg i-1")
	s.draining = false
	s.minutes(1)
	s.run()
	s.did("deploy web1, join tg i-1, leave tg i-2, deploy web2, join tg i-2")
	app.stands(id, "successful", "")

	app.deploy("b", "")
	s.run()
	s.did("deploy web1, deploy web2")

	s.draining = true
	id = app.deploy("c", "1")
	s.run()
	ask[operator.Empty](s.world, "CancelDeployment", operator.CancelDeploymentRequest{DeploymentId: id})
	s.run()
	s.did("leave tg i-1, join tg i-1")
	app.stands(id, "failed", "cancelled")
}

func TestAHostThatFailsStaysOutOfItsGroupUntilItIsRolledBack(t *testing.T) {
	s, app := newBalancedShop(t)
	app.deploy("a", "")
	s.run()
	s.log, app.hosts = nil, []*agent{s.agents["i-1"], s.agents["i-2"]}
	app.deploy("b", "1")
	app.goes("web1=b", "web1")
	s.minutes(2)
	s.did("leave tg i-1")
	app.rollback()
	s.run()
	s.did("deploy web1, join tg i-1")
}

func TestAHostThatCannotRejoinHaltsTheDeploy(t *testing.T) {
	s, app := newBalancedShop(t)
	s.failing["join"] = &ports.Refusal{Code: "TooManyTargets"}
	id := app.deploy("a", "1")
	s.run()
	app.stands(id, "failed", "web1 could not rejoin")
	if slices.Contains(s.log, "leave tg i-2") {
		t.Errorf("got %q", s.log)
	}
}
