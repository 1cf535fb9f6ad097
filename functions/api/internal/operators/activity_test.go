package operators_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/functions/api"
	rules "muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
	"muster/test/plane"
)

const ann = "arn:aws:iam::1:user/ann"

// withoutActivity has the changing operations that leave no entry, and why.
var withoutActivity = map[string]string{
	"CreateCookbooksUpload": "no stack changes until an apply names the upload",
	"CreateUserProfile":     "a new user is in no stack",
	"DeleteStack":           "its activity can no longer be read",
	"RedriveDeadLetters":    "they are the installation's",
	"DeleteDeadLetters":     "they are the installation's",
	"BeginBackup":           "a backup changes nothing",
	"EndBackup":             "a backup changes nothing",
	"RecordBackup":          "a backup changes nothing",
	"ExportRecords":         "a backup changes nothing",
	"ExportBlobs":           "a backup changes nothing",
	"BeginRestore":          "a restore brings the backup's activity",
	"ClearRecords":          "a restore brings the backup's activity",
	"ImportBlobs":           "a restore brings the backup's activity",
	"ImportRecords":         "a restore brings the backup's activity",
	"FinishRestore":         "a restore brings the backup's activity",
}

func changingOperations() (names []string) {
	for _, o := range operator.Operations() {
		if !operator.OnlyReads(o.Name) {
			names = append(names, o.Name)
		}
	}
	return names
}

type fields = map[string]any

func TestEveryChangingOperationLeavesOneEntryOrIsExempt(t *testing.T) {
	s := plane.NewSite(t)
	w := s.WithKey()
	var tested []string
	// does makes a request as ann, checks its one entry, and returns the reply's strings.
	does := func(operation string, request any, want string) map[string]string {
		t.Helper()
		tested = append(tested, operation)
		before := len(w.Activity(w.StackID))
		body, err := json.Marshal(request)
		w.Must(err)
		reply := map[string]string{}
		for key, value := range plane.Decoded[fields](w, w.API.Serve(t.Context(), api.Request{Method: http.MethodPost, Path: api.OperatorPath + operation, Body: body, Caller: ann})) {
			reply[key], _ = value.(string)
		}
		entries := w.Activity(w.StackID)
		if id := reply["StackId"]; id != "" && id != w.StackID {
			before, entries = 0, w.Activity(id)
		}
		if a := entries[0]; len(entries) != before+1 || a.Summary != want || a.Operation != operation || a.By != ann || !a.At.Equal(w.Now) {
			t.Errorf("%s left %d entries, and the newest is %+v; want %q", operation, len(entries)-before, a, want)
		}
		if id := reply["DeploymentId"]; id != "" && entries[0].DeploymentId != id {
			t.Errorf("%q does not name its deployment", want)
		}
		if r, _ := request.(fields); r["InstanceId"] != nil && r["InstanceId"] != entries[0].InstanceId {
			t.Errorf("%q does not name its instance", want)
		}
		return reply
	}
	stack, web := w.StackID, []string{w.Layers["web"]}

	definition := w.Definition()
	definition.Layers[0].CustomRecipes.Deploy, definition.Layers[0].CustomRecipes.Undeploy = []string{"shop::web"}, []string{"shop::web"}
	definition.Layers = append(definition.Layers, operator.LayerSpec{Shortname: "cache"}, operator.LayerSpec{Shortname: "mail"})
	does("ApplyStack", definition, "applied the stack file: 3 changes")
	w.API.IssuesKeys = true
	does("CreateAccessKey", fields{"Name": "ci", "StackId": stack, "Level": "show"}, "gave the key ci the level show")
	does("UpdateAccessKey", fields{"Name": "ci", "StackId": stack, "Level": "deploy"}, "gave the key ci the level deploy")
	does("DeleteAccessKey", fields{"Name": "ci"}, "revoked the key ci")
	does("CreateStack", fields{"Name": "other"}, "created the stack other")
	does("UpdateStack", fields{"StackId": stack, "CustomJson": "{}"}, "updated the stack shop")
	layer := does("CreateLayer", fields{"StackId": stack, "Type": "custom", "Shortname": "lb"}, "created the layer lb")["LayerId"]
	does("UpdateLayer", fields{"LayerId": layer, "Name": "Balancer"}, "updated the layer lb")
	does("SetLoadBasedAutoScaling", fields{"LayerId": layer, "Enable": true}, "updated the layer lb")
	does("TagResource", fields{"ResourceArn": "arn:aws:opsworks:::layer/" + layer, "Tags": fields{"a": "b"}}, "changed the tags of the layer lb")
	does("UntagResource", fields{"ResourceArn": "arn:aws:opsworks:::stack/" + stack, "TagKeys": []string{"a"}}, "changed the tags of the stack")
	does("DeleteLayer", fields{"LayerId": layer}, "deleted the layer lb")

	token := does("CreateJoinToken", fields{"StackId": stack, "Uses": 2}, "made a join token for 2 hosts")
	a := w.Agent("web1")
	a.Sig.InstanceID = plane.Decoded[protocol.RegisterReply](w, a.Register(token["Token"])).InstanceID
	plane.Decoded[protocol.RegisterReply](w, a.Register(token["Token"]))
	if e := w.Activity(stack); e[0].Summary != "registered web1" || e[0].By != "join token "+token["TokenId"] || e[0].InstanceId != a.Sig.InstanceID || e[1].By != ann {
		t.Errorf("registering twice left %+v", e[:2])
	}
	does("DeleteJoinToken", fields{"TokenId": token["TokenId"]}, "revoked a join token")
	host := a.Work().Sig.InstanceID
	does("AssignInstance", fields{"InstanceId": host, "LayerIds": web}, "assigned web1 to web")
	a.Work()

	app := does("CreateApp", fields{"StackId": stack, "Name": "Shop", "Type": "other", "AppSource": plane.ShopSource}, "created the app shop")["AppId"]
	does("UpdateApp", fields{"AppId": app, "Description": "ours"}, "updated the app shop")
	run := func(name string, request fields, want string) string {
		t.Helper()
		request["StackId"], request["Command"] = stack, fields{"Name": name, "Args": request["Args"]}
		delete(request, "Args")
		a.Work()
		return does("CreateDeployment", request, want)["DeploymentId"]
	}
	recipes := fields{"recipes": []string{"shop::web"}}
	run("setup", fields{}, "asked to run Setup on web1")
	run("configure", fields{}, "asked to run Configure on web1")
	run("execute_recipes", fields{"Args": recipes}, "asked to run shop::web on web1")
	run("execute_recipes", fields{"Args": recipes, "WhyRun": true}, "asked to run shop::web on web1, as a why-run")
	run("deploy", fields{"AppId": app, "Revision": plane.Commit("a")}, "asked to deploy shop at aaaaaaa")
	run("deploy", fields{"AppId": app, "Revision": plane.Commit("b")}, "asked to deploy shop at bbbbbbb")
	run("rollback", fields{"AppId": app}, "asked to roll shop back to aaaaaaa")
	last := run("undeploy", fields{"AppId": app}, "asked to undeploy shop from web1")
	does("CancelDeployment", fields{"DeploymentId": last}, "cancelled a deployment of shop")
	if a.Work(); w.Activity(stack)[1].Outcome != "cancelled" || w.Activity(stack)[2].Outcome != "successful" {
		t.Errorf("the outcomes are %+v", w.Activity(stack)[:3])
	}
	run("converge", fields{}, "asked to converge web1")
	run("audit", fields{}, "asked to audit web1")
	does("ExecuteProgram", fields{"StackId": stack, "Program": []string{"login", "planted"}}, `asked to run the program "login" on web1`)
	does("PatchInstances", fields{"StackId": stack}, "asked to patch web1")
	does("RebootInstances", fields{"StackId": stack, "Registered": true}, "asked to reboot web1")
	does("PreviewStack", fields{"Name": "shop"}, "asked to preview a configuration on web1")
	does("RollbackConfiguration", fields{"StackId": stack}, "rolled the configuration back from 3 to 2")
	a.Work()
	does("DeleteApp", fields{"AppId": app}, "deleted the app shop")
	does("UnassignInstance", fields{"InstanceId": host}, "unassigned web1")
	does("DeregisterInstance", fields{"InstanceId": host, "Force": true}, "deregistered web1 by force")

	launched := fields{"InstanceId": does("CreateInstance", fields{"StackId": stack, "LayerIds": web, "Ec2": plane.Plain}, "created web1")["InstanceId"]}
	does("StartInstance", launched, "started web1")
	s.Run()
	does("RebootInstance", launched, "rebooted web1")
	does("StopInstance", launched, "stopped web1")
	s.Run()
	volume, _ := s.Slow.CreateVolume(t.Context(), ports.NewVolume{ClientToken: "mine"})
	address, _ := s.Slow.AllocateAddress(t.Context(), "mine", ports.Owner{})
	does("RegisterVolume", fields{"StackId": stack, "Ec2VolumeId": volume}, "registered the volume "+volume)
	does("UpdateVolume", fields{"VolumeId": volume, "Name": "data"}, "updated the volume "+volume)
	does("AssignVolume", fields{"VolumeId": volume, "InstanceId": launched["InstanceId"]}, "assigned the volume "+volume+" to web1")
	does("UnassignVolume", fields{"VolumeId": volume}, "unassigned the volume "+volume+" from web1")
	does("DeregisterVolume", fields{"VolumeId": volume}, "deregistered the volume "+volume)
	does("RegisterElasticIp", fields{"StackId": stack, "ElasticIp": address.IP}, "registered the address "+address.IP)
	does("UpdateElasticIp", fields{"ElasticIp": address.IP, "Name": "front"}, "updated the address "+address.IP)
	does("AssociateElasticIp", fields{"ElasticIp": address.IP, "InstanceId": launched["InstanceId"]}, "associated the address "+address.IP+" with web1")
	does("DisassociateElasticIp", fields{"ElasticIp": address.IP}, "disassociated the address "+address.IP+" from web1")
	does("DeregisterElasticIp", fields{"ElasticIp": address.IP}, "deregistered the address "+address.IP)
	does("UpdateInstance", fields{"InstanceId": launched["InstanceId"], "AutoScalingType": "timer"}, "updated web1")
	does("SetTimeBasedAutoScaling", fields{"InstanceId": launched["InstanceId"], "AutoScalingSchedule": fields{"Monday": fields{"9": "on"}}}, "changed the schedule of web1")
	does("DeleteInstance", launched, "deleted web1")
	for range 11 { // more than one commit holds
		plane.Ask[operator.Empty](w, "CreateInstance", fields{"StackId": stack, "LayerIds": web, "Ec2": plane.Plain})
	}
	does("StartStack", fields{"StackId": stack}, "started the stack")
	does("StopStack", fields{"StackId": stack}, "stopped the stack")

	const database = "arn:aws:rds:eu-west-1:123456789012:db:orders"
	does("RegisterRdsDbInstance", fields{"StackId": stack, "RdsDbInstanceArn": database, "DbUser": "u", "DbPassword": "p"}, "registered the database orders")
	does("UpdateRdsDbInstance", fields{"RdsDbInstanceArn": database, "DbPassword": "q"}, "updated the database orders")
	does("DeregisterRdsDbInstance", fields{"RdsDbInstanceArn": database}, "deregistered the database orders")

	plane.Ask[operator.Empty](w, "CreateUserProfile", fields{"IamUserArn": ann, "AllowSelfManagement": true})
	does("SetPermission", fields{"StackId": stack, "IamUserArn": ann, "Level": "show"}, "set the permissions of ann, at the level show")
	does("SetPermission", fields{"StackId": stack, "IamUserArn": ann, "AllowSsh": true}, "allowed ann SSH without sudo")
	does("CloneStack", fields{"SourceStackId": stack, "Name": "copy", "ClonePermissions": true}, "cloned the stack shop as copy")
	does("UpdateMyUserProfile", fields{"SshPublicKey": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + strings.Repeat("A", 43)}, "changed the SSH key of ann")
	does("UpdateUserProfile", fields{"IamUserArn": ann, "SshUsername": "anna"}, "renamed the SSH user ann to anna")
	does("DeleteUserProfile", fields{"IamUserArn": ann}, "removed the user anna")

	hooked, err := w.DB.Stack(t.Context(), stack)
	w.Must(err)
	hooked.Notify = []rules.Webhook{{ID: "hook"}}
	var tx records.Tx
	tx.PutStack(hooked, hooked)
	w.Must(w.DB.Commit(t.Context(), &tx))
	does("SendTestAlert", fields{"StackId": stack}, "sent a test alert")

	all := changingOperations()
	for _, name := range all {
		if slices.Contains(tested, name) == (withoutActivity[name] != "") {
			t.Errorf("%s must either be tested here for its entry, or be in withoutActivity", name)
		}
	}
	if !slices.Contains(all, "CreateStack") || !slices.Contains(all, "DeleteDeadLetters") {
		t.Errorf("the table of operations was read as %v", all)
	}
}

func TestWhatChangesNothingLeavesNoActivity(t *testing.T) {
	w := plane.NewWorld(t)
	a := w.Joined("web1").Work()
	db := fields{"InstanceId": a.Sig.InstanceID, "LayerIds": []string{w.Layers["db"]}, "DryRun": true}
	before := w.Activity(w.StackID)

	plane.Ask[operator.Accepted](w, "AssignInstance", db)
	w.Refused(w.Call("UnassignInstance", fields{"InstanceId": a.Sig.InstanceID}), "cannot unassign")
	w.Refused(w.Agent("web2").Register("wrong"), "token")
	plane.Ask[operator.Empty](w, "StopStack", fields{"StackId": w.StackID})
	definition := w.Definition()
	plane.Ask[operator.ApplyStackResult](w, "ApplyStack", definition)
	definition.CustomJson, definition.DryRun = "{}", true
	plane.Ask[operator.ApplyStackResult](w, "ApplyStack", definition)
	if after := w.Activity(w.StackID); len(after) != len(before) {
		t.Errorf("the newest entry is %+v", after[0])
	}

	// This deletion has committed its fence when it meets the assignment.
	w.API.DB.Store = &afterList{w.DB.Store, func() { a.Assign("db") }}
	w.Refused(w.Call("DeleteLayer", fields{"LayerId": w.Layers["db"]}), "web1 is assigned")
	if after := w.Activity(w.StackID); len(after) != len(before)+1 || after[0].Summary != "assigned web1 to db" {
		t.Errorf("the newest entries are %+v", after[:2])
	}
}

func TestConcurrentAndResentRequestsLeaveOneEntryEach(t *testing.T) {
	w := plane.NewWorld(t)
	var group sync.WaitGroup
	for n := range 8 {
		group.Go(func() {
			for range 2 {
				if r := w.Invoke(fmt.Sprint(n), "CreateLayer", fields{"StackId": w.StackID, "Type": "custom", "Shortname": fmt.Sprint("l", n)}); r.Status != http.StatusOK {
					t.Errorf("got %d: %s", r.Status, r.Body)
				}
			}
		})
	}
	group.Wait()
	if entries := w.Activity(w.StackID); len(entries) != 1+8 {
		t.Errorf("an apply and 8 new layers left %+v", entries)
	}
}

func TestActivityIsPagedNewestFirst(t *testing.T) {
	w := plane.NewWorld(t)
	for uses := 2; uses <= 5; uses++ {
		w.Now = w.Now.Add(time.Duration(uses%2) * 100 * time.Millisecond)
		w.Token(uses)
	}
	request := operator.DescribeActivityRequest{StackId: w.StackID, Page: operator.Page{MaxResults: 2}}
	var got []string
	for range 3 {
		page := plane.Ask[operator.DescribeActivityResult](w, "DescribeActivity", request)
		for _, a := range page.Activity {
			got = append(got, strings.TrimPrefix(a.Summary, "made a join token for "))
		}
		request.NextToken = page.NextToken
	}
	if !slices.Equal(got, []string{"5 hosts", "4 hosts", "3 hosts", "2 hosts", "applied the stack file: 4 changes"}) || request.NextToken != "" {
		t.Errorf("the pages have %q", got)
	}
}

func TestADeletedStacksActivityIsGone(t *testing.T) {
	w := plane.NewWorld(t)
	old := plane.Ask[operator.CreateStackResult](w, "CreateStack", fields{"Name": "brief"}).StackId
	plane.Ask[operator.Empty](w, "DeleteStack", fields{"StackId": old})
	w.Refused(w.Call("DescribeActivity", fields{"StackId": old}), "Unable to find stack")
	if entries := w.Activity(plane.Ask[operator.CreateStackResult](w, "CreateStack", fields{"Name": "brief"}).StackId); len(entries) != 1 {
		t.Errorf("the new stack has %+v", entries)
	}
}

func TestEntriesThatDoNotFitFollowTheChange(t *testing.T) {
	w := plane.NewWorld(t)
	plane.Ask[operator.Empty](w, "CreateUserProfile", fields{"IamUserArn": ann})
	var stacks []string
	for n := range 50 {
		stacks = append(stacks, plane.Ask[operator.CreateStackResult](w, "CreateStack", fields{"Name": fmt.Sprint("s", n)}).StackId)
		plane.Ask[operator.Empty](w, "SetPermission", fields{"StackId": stacks[n], "IamUserArn": ann, "AllowSsh": true})
	}
	plane.Ask[operator.Empty](w, "DeleteUserProfile", fields{"IamUserArn": ann})
	for _, id := range stacks {
		if entries := w.Activity(id); len(entries) != 3 || entries[0].Summary != "removed the user ann" {
			t.Fatalf("a stack has %+v", entries)
		}
	}
}
