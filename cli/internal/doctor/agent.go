package doctor

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"muster/shared/client"
	"muster/shared/operator"
	"muster/shared/protocol"
)

// agent speaks the agents' protocol from memory. It runs nothing, so it is safe on an operator's machine.
type agent struct {
	api       *client.Client
	endpoint  *url.URL
	key       ed25519.PrivateKey
	signature protocol.Signature
}

func register(ctx context.Context, api *client.Client, token string) (*agent, error) {
	endpoint, err := api.Endpoint()
	if err != nil {
		return nil, err
	}
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	a := &agent{api, endpoint, key, protocol.Signature{Machine: rand.Text(), Session: rand.Text()}}
	var reply protocol.RegisterReply
	err = a.post(ctx, protocol.PathRegister, protocol.RegisterRequest{
		Token: token, Hostname: "smoke", PublicKey: public, Facts: protocol.Facts{PrivateIP: "127.0.0.1"},
	}, &reply)
	a.signature.InstanceID = reply.InstanceID
	return a, err
}

func (a *agent) post(ctx context.Context, path string, request, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	a.signature.Stamp = max(a.signature.Stamp+1, time.Now().UnixMicro())
	headers := map[string]string{"Content-Type": "application/json", protocol.SignatureHeader: a.signature.Sign(a.key, http.MethodPost, path, body)}
	answer, err := a.send(ctx, http.MethodPost, path, headers, body)
	if err != nil {
		return fmt.Errorf("the agent's call to %s: %w", path, err)
	}
	return json.Unmarshal(answer, reply)
}

func (a *agent) send(ctx context.Context, method, location string, headers map[string]string, body []byte) ([]byte, error) {
	if location[0] == '/' {
		location = a.endpoint.String() + location
	}
	request, err := http.NewRequestWithContext(ctx, method, location, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := a.api.HTTP().Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %.300s", response.Status, answer)
	}
	return answer, err
}

// work takes the next command, if there is one, and returns its type. It moves blobs as a real run would.
func (a *agent) work(ctx context.Context) (protocol.CommandType, error) {
	var beat protocol.HeartbeatReply
	if err := a.post(ctx, protocol.PathHeartbeat, protocol.HeartbeatRequest{}, &beat); err != nil || beat.Next == nil {
		return "", err
	}
	id := beat.Next.CommandID
	var run protocol.Run
	if err := a.post(ctx, protocol.PathStart, protocol.StartRequest{CommandID: id}, &run); err != nil || run.Type == protocol.Deregister {
		return run.Type, err
	}
	if run.Roster != nil {
		if _, err := a.api.Download(ctx, operator.Blob{Url: run.Roster.URL, Sha256: run.Roster.SHA256}); err != nil {
			return "", fmt.Errorf("downloading the roster: %w", err)
		}
	}
	log := []byte("This is the agent of `muster doctor --smoke`. It runs nothing.\n")
	var upload protocol.Upload
	if err := a.post(ctx, protocol.PathUpload, protocol.UploadRequest{CommandID: id, Kind: protocol.UploadLog, SHA256: client.Digest(log), Size: int64(len(log))}, &upload); err != nil {
		return "", err
	}
	if _, err := a.send(ctx, http.MethodPut, upload.URL, upload.Headers, log); err != nil {
		return "", fmt.Errorf("uploading a log: %w", err)
	}
	return run.Type, a.post(ctx, protocol.PathFinish, protocol.FinishRequest{CommandID: id, Result: protocol.Result{Outcome: protocol.Succeeded}}, &struct{}{})
}
