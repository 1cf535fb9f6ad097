package operators_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/shared/local"
	"muster/shared/operator"
	"muster/shared/protocol"
	"muster/test/plane"
)

func TestAnAppsSecretsReachRecipesAndNoReplyOrPlan(t *testing.T) {
	s := plane.NewShop(t, 1)
	var err error
	s.API.Secrets, err = local.OpenSecrets(t.TempDir() + "/key")
	s.Must(err)
	declared := func(token string) operator.ApplyStackRequest {
		source := plane.ShopSource
		source.Password, source.SshKey = "hush-password", "hush-ssh"
		request := s.Definition()
		request.Layers[0].CustomRecipes.Deploy = []string{"shop::web"}
		request.Apps = []operator.DeclaredApp{{Shortname: "shop", AppSpec: operator.AppSpec{
			AppSource: &source, SslConfiguration: &operator.SslConfiguration{Certificate: "public", PrivateKey: "hush-tls"},
			Environment: []operator.EnvironmentVariable{{Key: "TOKEN", Value: token, Secure: true}, {Key: "PORT", Value: "80"}},
		}}}
		return request
	}
	var replies string
	for _, step := range []struct{ token, change string }{
		{"hush-1", "(secret)"}, {"hush-1", `"Changes":[]`}, {"hush-2", "(another secret)"}, {operator.Filtered, `"Changes":[]`},
	} {
		reply := string(s.Call("ApplyStack", declared(step.token)).Body)
		if replies += reply; !strings.Contains(reply, step.change) {
			t.Errorf("applying %s gave %s, want %s", step.token, reply, step.change)
		}
	}
	shown := s.App()
	plane.Ask[operator.Empty](s.World, "UpdateApp", operator.UpdateAppRequest{AppId: s.AppID, AppSpec: operator.AppSpec{
		Name: "Renamed", AppSource: &shown.AppSource, SslConfiguration: &shown.SslConfiguration, Environment: shown.Environment,
	}})
	replies += string(s.Call("DescribeApps", operator.DescribeAppsRequest{StackId: s.StackID}).Body)
	if strings.Contains(replies, "hush") || shown.Environment[0].Value != operator.Filtered || shown.Environment[1].Value != "80" {
		t.Errorf("the replies were %s", replies)
	}

	s.Deploy("a", "")
	s.Goes("web1=a")
	run := s.Hosts[0].Last()
	app := run.Apps[0]
	if got := strings.Join([]string{app.Name, app.Environment["TOKEN"], app.Source.Password, app.Source.SSHKey, app.PrivateKey}, " "); got != "Renamed hush-2 hush-password hush-ssh hush-tls" || len(run.Secrets) != 4 {
		t.Errorf("the run got %q, and the secrets %q", got, run.Secrets)
	}
}

func TestAnArchiveIsPinnedByItsURL(t *testing.T) {
	s := plane.NewShop(t, 1)
	point := func(url string) {
		plane.Ask[operator.Empty](s.World, "UpdateApp", operator.UpdateAppRequest{AppId: s.AppID, AppSpec: operator.AppSpec{AppSource: &operator.Source{Type: "archive", Url: url}}})
	}
	point("https://example.com/1.tgz")
	s.Deploy("", "")
	s.Hosts[0].Work()
	point("https://example.com/2.tgz")
	if got := s.AddHost().Runs[1].Apps[0].Source.URL; got != "https://example.com/1.tgz" {
		t.Errorf("a later host got %s", got)
	}
	s.Refused(s.Call("CreateDeployment", s.Request("deploy", "a", operator.Rolling{})), "has no revisions")
}

func TestALostPinnedReleaseIsFoundAndADeployMendsIt(t *testing.T) {
	s := plane.NewShop(t, 1)
	damage := func() string {
		return fmt.Sprint(plane.Ask[operator.DescribeDamageResult](s.World, "DescribeDamage", operator.DescribeDamageRequest{StackId: s.StackID}).Damage)
	}
	s.Deploy("a", "")
	s.Goes("web1=a")
	moved := operator.Source{Type: "git", Url: "https://git.example.org/shop.git", Username: "ci"}
	plane.Ask[operator.Empty](s.World, "UpdateApp", operator.UpdateAppRequest{AppId: s.AppID, AppSpec: operator.AppSpec{AppSource: &moved}})
	pins, _ := s.DB.Pins(t.Context(), s.AppID)
	pinned, _ := pins.Pinned()
	if err := s.DB.Blobs.Delete(t.Context(), []string{"apps/" + pinned.AppSHA256 + ".json"}); err != nil {
		t.Fatal(err)
	}
	if got := damage(); !strings.Contains(got, "the pinned release of the app shop run `muster deploy shop`") {
		t.Errorf("the damage is %s", got)
	}
	want := protocol.AppSource{Type: "git", URL: plane.ShopSource.Url, Revision: plane.Commit("a")}
	if got := s.AddHost().Runs[1].Apps[0].Source; got != want {
		t.Errorf("a later host got %+v", got)
	}
	s.Deploy("b", "")
	s.Goes("web1=b web2=b")
	if got := damage(); got != "[]" {
		t.Errorf("after a deploy, the damage is %s", got)
	}
}

func TestBadAppsAreRefusedByName(t *testing.T) {
	s := plane.NewShop(t, 0)
	environment := func(v ...operator.EnvironmentVariable) operator.AppSpec { return operator.AppSpec{Environment: v} }
	for want, spec := range map[string]operator.AppSpec{
		"maximum is 20KB":          environment(operator.EnvironmentVariable{Key: "A", Value: strings.Repeat("x", 20<<10)}),
		"has A twice":              environment(operator.EnvironmentVariable{Key: "A"}, operator.EnvironmentVariable{Key: "A", Secure: true}),
		"not starting with a dig":  environment(operator.EnvironmentVariable{Key: "1A"}),
		"no value is stored":       environment(operator.EnvironmentVariable{Key: "A", Value: operator.Filtered, Secure: true}),
		"source.type is":           {AppSource: &operator.Source{Type: "svn", Url: "svn://example.com/a"}},
		"needs a url":              {AppSource: &operator.Source{Type: "git"}},
		"has a login in it":        {AppSource: &operator.Source{Type: "git", Url: "https://a:b%@example.com/a"}},
		"url has a login":          {AppSource: &operator.Source{Type: "git", Url: "https://token@example.com/a"}},
		"username and password":    {AppSource: &operator.Source{Type: "git", Url: "ssh://git:b@example.com/a"}},
		"needs a certificate":      {EnableSsl: new(true)},
		"without an ARN":           {DataSources: []operator.DataSource{{Type: "OpsworksMysqlInstance"}}},
		"a name in apps.new.attri": {Attributes: map[string]string{"Root": "x"}},
	} {
		s.Refused(s.Call("CreateApp", operator.CreateAppRequest{StackId: s.StackID, Shortname: "new", AppSpec: spec}), want)
	}
	s.Refused(s.Call("CreateApp", operator.CreateAppRequest{StackId: s.StackID, Shortname: "SHOP"}), "two apps")
	s.Refused(s.Call("CreateApp", operator.CreateAppRequest{StackId: s.StackID, Shortname: "../a"}), "short name")
	s.Refused(s.Call("DeleteStack", operator.DeleteStackRequest{StackId: s.StackID}), "still has the app shop")
	if got := plane.Ask[operator.DescribeAppsResult](s.World, "DescribeApps", operator.DescribeAppsRequest{StackId: s.StackID}).Apps; len(got) != 1 {
		t.Errorf("the stack has %+v", got)
	}
}

func TestAnApplyThatNoCommitCanHoldIsRefusedWhole(t *testing.T) {
	w := plane.NewWorld(t)
	declared := func(prefix string) operator.ApplyStackRequest {
		request := w.Definition()
		for n := range 38 {
			name := fmt.Sprint(prefix, n)
			request.Layers = append(request.Layers, operator.LayerSpec{Shortname: name})
			request.Apps = append(request.Apps, operator.DeclaredApp{Shortname: name})
		}
		return request
	}
	plane.Ask[operator.ApplyStackResult](w, "ApplyStack", declared("old"))
	w.Refused(w.Call("ApplyStack", declared("new")), "Apply half of the changes first")
	if again := plane.Ask[operator.ApplyStackResult](w, "ApplyStack", declared("old")); len(again.Changes) > 0 {
		t.Errorf("the refused request changed %v", again.Changes)
	}
}
