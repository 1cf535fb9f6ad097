package api_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"muster/functions/api"
	rules "muster/shared/lifecycle"
	"muster/shared/protocol"
	"muster/test/plane"
)

var agentPaths = []string{
	protocol.PathRegister, protocol.PathHeartbeat, protocol.PathWait, protocol.PathStart, protocol.PathUpload, protocol.PathFinish, protocol.PathEnrol,
}

// FuzzAgentProtocol has a host in the middle of its Setup send any body, well signed. The words COMMAND,
// OTHERS, TOKEN, KEY and SHA stand for what a fuzzer could not guess.
func FuzzAgentProtocol(f *testing.F) {
	for _, seed := range []struct {
		path uint8
		body string
	}{
		{0, `{"token":"TOKEN","hostname":"c","public_key":"KEY","facts":{"private_ip":"192.0.2.9"},"instance_id":""}`},
		{1, `{"running":"COMMAND","facts":{"private_ip":"::1","os_name":"x","cpus":2,"agent_problem":"p"},"usage":{}}`},
		{2, `{"ring":"1"}`}, {3, `{"command_id":"COMMAND"}`}, {3, `{"command_id":"OTHERS"}`}, {3, `{"command_id":"\u0000.1"}`},
		{4, `{"command_id":"COMMAND","kind":"log","offset":-9223372036854775808,"sha256":"SHA","size":1}`},
		{4, `{"command_id":"COMMAND","kind":"node","sha256":"SHA","size":9223372036854775807}`},
		{5, `{"command_id":"COMMAND","result":{"outcome":"succeeded","changed":-1,"node_sha256":"SHA","report_sha256":"SHA"}}`},
		{5, `{"command_id":"COMMAND","result":{"outcome":"failed","exit_code":1,"failure":{"message":"\u001b[2J","line":-1}}}`},
		{5, `{"command_id":"OTHERS","result":{"outcome":"failed"}}`}, {6, `{"ec2":{}}`}, {1, "null"}, {1, strings.Repeat("[", 11_000)},
	} {
		f.Add(seed.path, seed.body)
	}
	f.Fuzz(func(t *testing.T, route uint8, text string) {
		w := plane.NewWorld(t)
		a, other := w.Joined("a").Work().Assign("web"), w.Joined("b")
		w.Settle()
		command, others := a.Next().CommandID, other.Next().CommandID
		plane.Decoded[protocol.Run](w, a.Post(protocol.PathStart, protocol.StartRequest{CommandID: command}))
		path, sender := agentPaths[int(route)%len(agentPaths)], a
		if path == protocol.PathRegister {
			sender = w.Agent("c")
		}
		body := []byte(strings.NewReplacer("COMMAND", command, "OTHERS", others, "TOKEN", w.Token(1), "SHA", strings.Repeat("a", 64),
			"KEY", base64.StdEncoding.EncodeToString(sender.Key.Public().(ed25519.PublicKey))).Replace(text))
		sender.Sig.Stamp = max(sender.Sig.Stamp+1, w.Now.UnixMicro())
		request := api.Request{Method: http.MethodPost, Path: path, Body: body, Signature: sender.Sig.Sign(sender.Key, http.MethodPost, path, body)}

		r := w.API.Serve(t.Context(), request)
		var refusal protocol.Error
		if json.Unmarshal(r.Body, &refusal) != nil || r.Status != http.StatusOK && (r.Status/100 != 4 || refusal.Code == "" || refusal.Message == "") {
			t.Fatalf("got %d: %s", r.Status, r.Body)
		}
		if path != protocol.PathRegister && len(body) <= protocol.MaxRequestBytes {
			w.Refused(w.API.Serve(t.Context(), request), protocol.CodeStale)
		}

		// The handlers cope with what was stored, operators read no escape code, and the other host is untouched.
		w.Minute()
		for operation, request := range map[string]map[string]string{
			"DescribeInstances": {"StackId": w.StackID}, "DescribeCommands": {"InstanceId": a.Sig.InstanceID}, "DescribeInstanceHistory": {"InstanceId": a.Sig.InstanceID},
		} {
			if shown := plane.Ask[json.RawMessage](w, operation, request); bytes.Contains(bytes.ReplaceAll(shown, []byte(`\\`), nil), []byte(`\u001b`)) {
				t.Errorf("%s gives %s", operation, shown)
			}
		}
		if next := other.Next(); next == nil || next.CommandID != others || next.Started {
			t.Errorf("the other host's command became %+v", next)
		}
		other.Work().Is(rules.Registered)
	})
}
