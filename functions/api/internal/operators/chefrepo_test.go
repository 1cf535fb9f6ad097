package operators_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"muster/shared/operator"
	"muster/shared/protocol"
	"muster/test/plane"
)

// These are encrypted items, by their keys. The first has a value in each of the three versions.
var itemsByKey = map[string]string{
	"the-bag-key": `{"id":"db","user":{"encrypted_data":"C/og9fphogYC/Ai5cVZ37BHTmx/Cx9D0PH27Di+Q0jU=\n","iv":"kvxpxks/vlj2ZJh+TbZj4A==\n","version":1,"cipher":"aes-256-cbc"},"password":{"encrypted_data":"YXIh0AztfuTDEpk5J9UW1lDuQjH4kV7Bk/T6fuQugU0=\n","iv":"lUAP7QhawW/7fZtUsZOtQQ==\n","version":2,"cipher":"aes-256-cbc","hmac":"8InA4LrjTCIA4lDknT20HBMp93s51fpMq+ZbJGodx5Q=\n"},"more":{"encrypted_data":"m1ccAmIwwXlsjRKxu8HRSfnt4deQesQTorm5McLWhOTmy4hUcajxNk6aOQ==\n","iv":"iq7cYaO5Lj1rSWcB\n","version":3,"cipher":"aes-256-gcm","auth_tag":"aCk28M0i+g0451YuheWNoA==\n"}}`,
	"a-new-key":   `{"id":"db","password":{"encrypted_data":"dzUaMfOFLmFwZxHFA3hHlMHQsfSMI9dPLeAl8Qma\n","iv":"Tp7/5aEaqwuq0O8I\n","version":3,"cipher":"aes-256-gcm","auth_tag":"Bj6ZANBJ5tfnqCf3dSMuJw==\n"}}`,
}

func withRepo(r operator.ApplyStackRequest, description, key string) operator.ApplyStackRequest {
	r.ChefRepo = protocol.ChefRepo{
		Roles:    map[string]protocol.Role{"web": {Described: protocol.Described{Description: description}, RunList: []string{"recipe[shop::web]"}}},
		DataBags: map[string]map[string]json.RawMessage{"vault": {"db": []byte(itemsByKey[key])}},
	}
	r.DataBagSecret, r.Layers[0].CustomRecipes.Setup = key, []string{"role[web]"}
	return r
}

func repoOf(s *plane.Shop, run protocol.Run) protocol.ChefRepo {
	repo, err := s.DB.ChefRepo(s.T.Context(), run.ChefRepo.SHA256)
	s.Must(err)
	return repo
}

func TestARunHasTheKeyAndMasksWhatItOpens(t *testing.T) {
	s := plane.NewShop(t, 1)
	s.WithKey()
	file := withRepo(s.File("1"), "first", "the-bag-key")
	if plan := s.Plan(file); strings.Contains(plan, "the-bag-key") || !strings.Contains(plan, "chef-repo.data-bag-secret") || !strings.Contains(plan, "data bag") {
		t.Errorf("the plan is %s", plan)
	}
	s.Apply(file)
	s.GoBackTo(s.BackUp(), false)
	s.Days(3, s.Hosts...)
	run := nextRun(s, "")
	if got := slices.Sorted(slices.Values(run.Secrets)); run.DataBagSecret != "the-bag-key" || fmt.Sprint(got) != "[planted-one planted-two the-bag-key]" || strings.Contains(string(run.CustomJSON), "bag-key") {
		t.Errorf("the run has the key %q and the JSON %s, and masks %q", run.DataBagSecret, run.CustomJSON, got)
	}
	if repo := repoOf(s, run); repo.Roles["web"].Description != "first" {
		t.Errorf("the run has %+v", repo)
	}
	if file.DataBagSecret = operator.Unread; s.Plan(file) != "[]" {
		t.Errorf("without the key, the same file plans %s", s.Plan(file))
	}
	file.DataBagSecret = "a-new-key"
	s.Refused(s.Call("ApplyStack", file), "opens none of the encrypted items")
	file.DataBagSecret, file.ChefRepo.Roles = "the-bag-key", nil
	s.Refused(s.Call("ApplyStack", file), "layers.web.setup: there is no role")
}

func TestAPlanHidesAValueThatMovesFromARoleToTheSecrets(t *testing.T) {
	s := plane.NewShop(t, 1)
	s.WithKey()
	file, attributes := withRepo(s.File("1"), "first", "the-bag-key"), []byte(`{"db": {"password": "planted"}}`)
	file.ChefRepo.Roles["db"] = protocol.Role{Described: protocol.Described{DefaultAttributes: attributes}}
	file.ChefRepo.Environments = map[string]protocol.Environment{"live": {Described: protocol.Described{OverrideAttributes: attributes}}}
	s.Apply(file)
	file.ChefRepo.Roles["db"], file.Secrets = protocol.Role{}, []operator.Secret{{Path: []string{"db", "password"}, Value: "planted"}}
	file.ChefRepo.Environments["live"] = protocol.Environment{}
	if plan := s.Plan(file); strings.Contains(plan, "planted") || !strings.Contains(plan, "default_attributes.db.password") {
		t.Errorf("the plan is %s", plan)
	}
}

func TestARollbackBringsBackRolesButNoEncryptedItem(t *testing.T) {
	s := plane.NewShop(t, 1)
	s.WithKey()
	s.Apply(withRepo(s.File("1"), "first", "the-bag-key"))
	s.Apply(withRepo(s.File("1"), "second", "a-new-key"))
	if run := nextRun(s, ""); !slices.Contains(run.Secrets, "planted-one") || !slices.Contains(run.Secrets, "planted-new") {
		t.Errorf("after a change of the key, the run masks only %q", run.Secrets)
	}
	plane.Ask[operator.RollbackConfigurationResult](s.World, "RollbackConfiguration", fields{"StackId": s.StackID})
	s.Settle()
	run := s.Hosts[0].Work().LastOf(protocol.Converge)
	if repo := repoOf(s, run); repo.Roles["web"].Description != "first" || run.DataBagSecret != "a-new-key" || string(repo.DataBags["vault"]["db"]) != itemsByKey["a-new-key"] {
		t.Errorf("the run has the key %q, and %s", run.DataBagSecret, repo)
	}
}

func TestAnAgentThatWouldIgnoreAChefRepoIsGivenNoRun(t *testing.T) {
	s := plane.NewShop(t, 1)
	s.WithKey()
	s.Apply(withRepo(s.File("1"), "first", "the-bag-key"))
	host := s.Hosts[0]
	host.Post(protocol.PathHeartbeat, protocol.HeartbeatRequest{Facts: &protocol.Facts{PrivateIP: "192.0.2.1"}})
	s.Send(s.On(s.Command("configure"), 1))
	s.Settle()
	waiting := plane.Decoded[protocol.HeartbeatReply](s.World, host.Post(protocol.PathHeartbeat, protocol.HeartbeatRequest{})).Next
	if reply := host.Post(protocol.PathStart, protocol.StartRequest{CommandID: waiting.CommandID}); !strings.Contains(string(reply.Body), "agent is too old for one") {
		t.Errorf("got %s", reply.Body)
	}
}
