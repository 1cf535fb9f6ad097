package functions_test

import (
	"bytes"
	"slices"
	"testing"

	"muster/events"
	"muster/shared/operator"
)

// The end-to-end test of the same complaint looks everywhere else, but cannot see events.
func TestComplaint06APlantedSecretIsInNoEvent(t *testing.T) {
	s := newShop(t, 2)
	s.withKey()
	source := shopSource
	source.Password = "planted-password"
	ask[operator.Empty](s.world, "UpdateApp", operator.UpdateAppRequest{AppId: s.appID, AppSpec: operator.AppSpec{
		AppSource: &source, Environment: []operator.EnvironmentVariable{{Key: "TOKEN", Value: "planted-token", Secure: true}},
	}})
	s.deploy("a", "")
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
}
