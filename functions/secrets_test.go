package functions_test

import (
	"bytes"
	"slices"
	"testing"

	"muster/events"
	"muster/shared/operator"
	"muster/shared/protocol"
)

// The end-to-end test of the same complaint looks everywhere else, but cannot see events.
func TestComplaint06APlantedSecretIsInNoEventAndNoActivity(t *testing.T) {
	s := newShop(t, 2)
	s.withKey()
	source := shopSource
	source.Password = "planted-password"
	ask[operator.Empty](s.world, "UpdateApp", operator.UpdateAppRequest{AppId: s.appID, AppSpec: operator.AppSpec{
		AppSource: &source, Environment: []operator.EnvironmentVariable{{Key: "TOKEN", Value: "planted-token", Secure: true}},
	}})
	deploy := s.request("deploy", "a", operator.Rolling{})
	deploy.CustomJson, deploy.Comment = `{"key": "planted-json"}`, "planted-comment"
	s.send(deploy)
	s.hosts[0].work()
	s.hosts[1].work()

	all := s.announced.due()
	if !slices.Contains(s.hosts[0].last().Secrets, "planted-token") ||
		!slices.ContainsFunc(all, func(e events.Event) bool { return e.Type == events.DeploymentStatusChanged }) {
		t.Fatal("no deploy carried the secret")
	}
	for _, e := range all {
		if bytes.Contains(e.Detail, []byte("planted")) {
			t.Errorf("a %q event says %s", e.Type, e.Detail)
		}
	}

	archive := operator.Source{Type: "archive", Url: "https://example.com/shop.tgz?signature=planted"}
	ask[operator.Empty](s.world, "UpdateApp", operator.UpdateAppRequest{AppId: s.appID, AppSpec: operator.AppSpec{AppSource: &archive}})
	s.deploy("", "")
	definition := s.definition()
	definition.CustomJson = `{"planted-key": "planted-json"}`
	ask[operator.ApplyStackResult](s.world, "ApplyStack", definition)
	token, err := protocol.ParseJoinToken(s.token(1))
	s.must(err)
	decoded[protocol.RegisterReply](s.world, s.agent("late").register(token.Text()))
	activity := s.call("DescribeActivity", operator.DescribeActivityRequest{StackId: s.stackID}).Body
	if !bytes.Contains(activity, []byte(`"deployed shop"`)) || bytes.Contains(activity, []byte("planted")) || bytes.Contains(activity, []byte(token.Secret)) {
		t.Errorf("the activity is %s", activity)
	}
}
