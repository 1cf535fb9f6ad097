package operators_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"muster/functions/api"
	"muster/shared/operator"
	"muster/shared/protocol"
	"muster/test/plane"
)

func withPassword(r operator.ApplyStackRequest, value string) operator.ApplyStackRequest {
	r.Secrets = []operator.Secret{{Path: []string{"db", "password"}, Value: value}, {Path: []string{"api-key"}, Value: "planted-key"}}
	return r
}

// nextRun has the first host run a recipe.
func nextRun(s *plane.Shop, customJSON string) protocol.Run {
	r := s.On(s.Command("execute_recipes"), 1)
	r.Command.Args, r.CustomJson = map[string][]string{"recipes": {"shop::web"}}, customJSON
	s.Send(r)
	s.Settle()
	return s.Hosts[0].Work().LastOf(protocol.ExecuteRecipes)
}

func passwordIn(run protocol.Run) string {
	var custom struct{ DB struct{ Password string } }
	_ = json.Unmarshal(run.CustomJSON, &custom) // a run without it has none
	return custom.DB.Password
}

func shopWithSecrets(t *testing.T) *plane.Shop {
	s := plane.NewShop(t, 2)
	s.WithKey()
	s.Apply(withPassword(s.File("1"), "planted-1"))
	return s
}

func TestSecretsOutrankAllCustomJSONAndReachOnlyAssignedHosts(t *testing.T) {
	s := shopWithSecrets(t)
	run := nextRun(s, `{"db": {"password": "mine", "port": 5432}, "api-key": {"a": 1}}`)
	for _, want := range []string{`"password":"planted-1"`, `"port":5432`, `"api-key":"planted-key"`} {
		if !strings.Contains(string(run.CustomJSON), want) {
			t.Errorf("the custom JSON %s lacks %s", run.CustomJSON, want)
		}
	}
	if !slices.Contains(run.Secrets, "planted-1") || !slices.Contains(run.Secrets, "planted-key") {
		t.Errorf("the run masks only %q", run.Secrets)
	}
	spare := s.Joined("spare").Work()
	plane.Ask[operator.CreateDeploymentResult](s.World, "ExecuteProgram", fields{"StackId": s.StackID, "InstanceIds": []string{spare.Sig.InstanceID}, "Program": []string{"true"}})
	s.Settle()
	if sent := fmt.Sprintf("%s %v", spare.Work().Last().CustomJSON, spare.Runs); spare.Last().Type != protocol.Exec || strings.Contains(sent, "planted") {
		t.Errorf("an unassigned host got %s", sent)
	}
}

func TestOnlyAChangedSecretMakesAConfigurationAndOtherEditsKeepThem(t *testing.T) {
	s := shopWithSecrets(t)
	first := storedStack(s.World).ConfigurationNumber
	reordered := withPassword(s.File("1"), "planted-1")
	slices.Reverse(reordered.Secrets)
	s.Apply(reordered)
	s.Apply(withPassword(s.File("1"), operator.Filtered))
	if now := storedStack(s.World).ConfigurationNumber; now != first {
		t.Errorf("equal values made configuration %d", now)
	}
	changed := withPassword(s.File("1"), "planted-2")
	if plan := s.Plan(changed); plan != "[{update stack shop [{secrets.db.password (secret) (another secret)  false}]}]" {
		t.Errorf("the plan is %s", plan)
	}
	s.Apply(changed)
	plane.Ask[operator.Empty](s.World, "UpdateStack", fields{"StackId": s.StackID, "CustomJson": `{"b": 1}`})
	plane.Ask[operator.Empty](s.World, "UpdateLayer", fields{"LayerId": s.Layers["web"], "Packages": []string{"git"}})
	s.GoBackTo(s.BackUp(), false)
	s.Hosts[0].GiveAccount()
	if now, run := storedStack(s.World).ConfigurationNumber, nextRun(s, ""); now != first+3 || passwordIn(run) != "planted-2" {
		t.Errorf("configuration %d gives %s", now, run.CustomJSON)
	}
}

func TestAPlanHidesAValueThatMovesFromCustomJSONToTheSecrets(t *testing.T) {
	w := plane.NewWorld(t).WithKey()
	file := w.Definition()
	file.CustomJson, file.Layers[0].CustomJson = `{"db": {"password": "planted-1"}}`, new(`{"db": {"password": "planted-2"}}`)
	w.Apply(file)
	if plan := w.Plan(withPassword(w.Definition(), "planted-1")); strings.Contains(plan, "planted") || strings.Count(plan, "json.db.password (secret)") != 2 {
		t.Errorf("the plan is %s", plan)
	}
}

func TestAnUnreadValueServesOnlyADryRunOrAPreview(t *testing.T) {
	s := plane.NewShop(t, 1)
	s.WithKey()
	file := func(value, url string) operator.ApplyStackRequest {
		r := withPassword(s.File("1"), value)
		r.Apps[0].Environment = []operator.EnvironmentVariable{{Key: "TOKEN", Value: value, Secure: true}}
		r.Layers[0].Type, r.Layers[0].TypeAttributes = "lb", map[string]string{"HaproxyStatsPassword": value}
		r.Notify = []operator.WebhookSpec{{Url: url, SigningKey: value}}
		return r
	}
	unread := file(operator.Unread, operator.Unread)
	if plan := s.Plan(unread); strings.Count(plan, "(secret)") != 5 {
		t.Errorf("before any is stored, the plan is %s", plan)
	}
	s.Apply(file("planted-1", "https://example.com/planted"))
	if plan := s.Plan(unread); plan != "[]" {
		t.Errorf("the plan is %s", plan)
	}
	s.Refused(s.Call("ApplyStack", unread), "only a dry run or a preview")

	plane.Ask[operator.CreateDeploymentResult](s.World, "PreviewStack", operator.PreviewStackRequest{
		Name: unread.Name, Layers: unread.Layers, Secrets: unread.Secrets, CookbooksSha256: unread.CookbooksSha256,
	})
	s.Settle()
	if run := s.Hosts[0].Work().LastOf(protocol.Converge); !run.WhyRun || passwordIn(run) != "planted-1" || bytes.Contains(run.CustomJSON, []byte(operator.Unread)) {
		t.Errorf("the preview has %s", run.CustomJSON)
	}
}

func TestOnlyAManagerLearnsWhetherASecretMatches(t *testing.T) {
	s := shopWithSecrets(t)
	const caller = "arn:aws:iam::123456789012:user/ci"
	plane.Ask[struct{}](s.World, "CreateUserProfile", fields{"IamUserArn": caller})
	for level, allowed := range map[string]bool{"show": false, "deploy": false, "manage": true} {
		plane.Ask[operator.Empty](s.World, "SetPermission", fields{"StackId": s.StackID, "IamUserArn": caller, "Level": level})
		guess := func(value string) api.Response {
			r := withPassword(s.File("1"), value)
			r.DryRun = true
			body, _ := json.Marshal(r)
			return s.API.Serve(t.Context(), api.Request{Method: http.MethodPost, Path: operator.MemberPath + "ApplyStack", Caller: caller, Body: body})
		}
		if right, wrong := guess("planted-1"), guess("wrong"); bytes.Equal(right.Body, wrong.Body) == allowed {
			t.Errorf("with %s, the replies are %s and %s", level, right.Body, wrong.Body)
		}
	}
}

func TestARollbackDropsACandidatesSecretsAndNeverBringsBackOldOnes(t *testing.T) {
	s := shopWithSecrets(t)
	rollBack := func() operator.RollbackConfigurationResult {
		result := plane.Ask[operator.RollbackConfigurationResult](s.World, "RollbackConfiguration", fields{"StackId": s.StackID})
		for _, host := range s.Hosts {
			s.Settle()
			host.Work()
		}
		s.Settle()
		return result
	}
	second := withPassword(s.File("2"), "planted-2")
	second.Secrets = second.Secrets[:1]
	s.Apply(second)
	candidate := withPassword(s.File("3"), "planted-3")
	candidate.Rollout = &operator.Rolling{}
	s.Apply(candidate)
	s.Settle()
	s.Hosts[0].Ends(protocol.Converge, protocol.Failed)
	s.Minutes(1)
	if run := s.Hosts[0].LastOf(protocol.Converge); passwordIn(run) != "planted-3" {
		t.Fatalf("the rollout gave %s", run.CustomJSON)
	}

	rollBack()
	if run := s.Hosts[0].LastOf(protocol.Converge); passwordIn(run) != "planted-2" || !slices.Contains(run.Secrets, "planted-3") {
		t.Errorf("after the drop, the host has %s, and masks %q, though its files hold the candidate's", run.CustomJSON, run.Secrets)
	}
	result := rollBack()
	run := s.Hosts[0].LastOf(protocol.Converge)
	if plane.Version(run) != "1" || passwordIn(run) != "planted-2" || bytes.Contains(run.CustomJSON, []byte("planted-key")) || !strings.Contains(fmt.Sprint(result.Warnings), "without secrets.api-key") {
		t.Errorf("after the rollback, the host has %s, with the warnings %q", run.CustomJSON, result.Warnings)
	}
}

func TestLostSecretsAreFoundAndStoredAgain(t *testing.T) {
	w := plane.NewWorld(t).WithKey()
	file := withPassword(w.Definition(), "planted-1")
	file.Notify = []operator.WebhookSpec{{Url: "https://example.com/planted"}}
	w.Apply(file)
	w.WithKey() // another one
	damage := func() []operator.Damage {
		return plane.Ask[operator.DescribeDamageResult](w, "DescribeDamage", fields{"StackId": w.StackID}).Damage
	}
	if found := damage(); len(found) != 2 {
		t.Errorf("the damage is %v", found)
	}
	w.Refused(w.Call("RollbackConfiguration", fields{"StackId": w.StackID}), "present secrets or chef-repo is damaged")
	w.Apply(file)
	w.GoBackTo(w.BackUp(), false)
	if found, plan := damage(), w.Plan(file); len(found) != 0 || plan != "[]" {
		t.Errorf("the damage is %v, and the plan %s", found, plan)
	}
}

func TestBadSecretsAndWebhooksAreRefusedWithoutTheirValues(t *testing.T) {
	w := plane.NewWorld(t).WithKey()
	secret := func(path, value string) operator.Secret {
		return operator.Secret{Path: strings.Fields(path), Value: value}
	}
	hook := operator.WebhookSpec{Url: "https://example.com/planted"}
	for _, c := range []struct {
		secrets []operator.Secret
		notify  []operator.WebhookSpec
		want    string
	}{
		{secrets: []operator.Secret{secret("a", "")}, want: "secrets.a is empty"},
		{secrets: []operator.Secret{secret("", "planted")}, want: "from 1 to 64 keys deep"},
		{secrets: []operator.Secret{secret("a b", "planted"), secret("a", "planted")}, want: "both a value and secrets below it"},
		{secrets: []operator.Secret{secret("a", operator.Filtered)}, want: "no value is stored"},
		{secrets: []operator.Secret{secret("a", strings.Repeat("planted", 10000))}, want: "the limit is 64 KiB"},
		{secrets: []operator.Secret{secret("deploy shop scm repository", "planted")}, want: "cannot be a secret"},
		{notify: []operator.WebhookSpec{{Url: "ftp://example.com/planted"}}, want: "notify.1.url must be one URL"},
		{notify: []operator.WebhookSpec{{Url: "https://planted\x00"}}, want: "notify.1.url must be one URL"},
		{notify: []operator.WebhookSpec{{Url: "http://169.254.0.7/planted"}}, want: "link-local"},
		{notify: []operator.WebhookSpec{{Url: "http://[::ffff:169.254.0.7]:80/planted"}}, want: "link-local"},
		{notify: []operator.WebhookSpec{{Url: "http://[fe80::1%25eth0]/planted"}}, want: "link-local"},
		{notify: []operator.WebhookSpec{{Url: hook.Url, SigningKey: "whsec_planted"}}, want: "notify.1.signing-key begins with whsec_"},
		{notify: []operator.WebhookSpec{{Url: hook.Url, SigningKey: "whsec_"}}, want: "no valid base64"},
		{notify: []operator.WebhookSpec{hook, hook}, want: "that of entry 1 too"},
		{notify: []operator.WebhookSpec{{Url: hook.Url, On: []string{"all"}}}, want: "use one of setup-failed"},
		{notify: slices.Repeat([]operator.WebhookSpec{hook}, 11), want: "the limit is 10"},
	} {
		r := w.Definition()
		r.Secrets, r.Notify = c.secrets, c.notify
		reply := w.Call("ApplyStack", r)
		if w.Refused(reply, c.want); bytes.Contains(reply.Body, []byte("planted")) {
			t.Errorf("the refusal is %s", reply.Body)
		}
	}
}

func TestAWebhookKeepsItsIDWithItsURLAndIsNotCloned(t *testing.T) {
	w := plane.NewWorld(t).WithKey()
	file := withPassword(w.Definition(), "planted-1")
	file.Notify = []operator.WebhookSpec{{Url: "https://me:planted@a.example.com/planted"}, {Url: "http://b.example.com:8080/planted"}}
	w.Apply(file)
	before := storedStack(w).Notify
	file.Notify = []operator.WebhookSpec{{Url: file.Notify[1].Url, SigningKey: "planted", On: []string{"drift"}}, {Url: "https://a.example.com/planted-2"}}
	changes := fmt.Sprint(w.Apply(file).Changes)
	after := storedStack(w).Notify
	if after[0].ID != before[1].ID || after[1].ID == before[0].ID || !slices.Equal(after[0].On, []string{"drift"}) || len(after[1].On) != 4 {
		t.Errorf("the webhooks were %v, and are %v", before, after)
	}
	if !strings.Contains(changes, "update webhook b.example.com:8080") || !strings.Contains(changes, "delete webhook a.example.com") || strings.Contains(changes, "planted") {
		t.Errorf("the changes are %s", changes)
	}
	plane.Ask[operator.CreateStackResult](w, "CloneStack", fields{"SourceStackId": w.StackID, "Name": "copy"})
	if file.Name, file.Notify = "copy", nil; w.Plan(file) != "[]" {
		t.Errorf("the clone differs from the file without webhooks by %s", w.Plan(file))
	}
}

func TestEarlierSecretsStayMaskedAndACandidatesAreNotGivenAway(t *testing.T) {
	s := shopWithSecrets(t)
	s.Apply(withPassword(s.File("1"), "planted-2"))
	s.Send(s.Command("converge"))
	s.Wave()
	candidate := withPassword(s.File("1"), "planted-3")
	candidate.Rollout = &operator.Rolling{}
	s.Apply(candidate)
	s.Settle()
	s.Hosts[0].Ends(protocol.Converge, protocol.Failed)
	s.Minutes(1)
	s.Send(s.On(s.Command("converge"), 2))
	s.Settle()
	if got := s.Hosts[1].Work().LastOf(protocol.Converge).Secrets; !slices.Contains(got, "planted-1") || !slices.Contains(got, "planted-2") || slices.Contains(got, "planted-3") {
		t.Errorf("the run masks %q", got)
	}

	s.WithKey() // another one, which opens none of them
	s.Apply(withPassword(s.File("1"), "planted-4"))
	if got := nextRun(s, "").Secrets; !slices.Contains(got, "planted-4") {
		t.Errorf("with the earlier ones lost, the run masks %q", got)
	}
}
