package serve

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"muster/cli/internal/stock"
	"muster/functions/api"
	"muster/shared/local"
	"muster/shared/operator"
	"muster/shared/protocol"
)

// A local installation belongs to no AWS account, but its ARNs need the parts.
const (
	region  = "us-east-1"
	account = "000000000000"
)

// frontDoor does what API Gateway and S3 do on AWS: it authenticates operators, and serves signed URLs.
func (p *plane) frontDoor(t transport, m *metrics, localMachinesAllowed bool) http.Handler {
	handler := api.Handler{DB: p.db(), Now: now, Region: region, Account: account, CAFingerprint: t.caFingerprint, Bell: &p.doorbell}
	handler.Secrets, handler.Backlogs, handler.SweepInterval = p.secrets, p.backlogs(), p.sweepInterval
	handler.Machines, handler.Images, handler.LocalMachines = p.machines, local.Images{}, !localMachinesAllowed
	handler.Volumes, handler.Addresses = local.Resources{}, local.Resources{}
	handler.IssuesKeys = true
	mux, calls := http.NewServeMux(), newAnswerer(&handler, &p.crowding)
	mux.Handle(local.BlobsPath, paced(p.blobs))
	mux.Handle("GET /metrics", p.scrapes(m, &handler))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fromOperator := strings.HasPrefix(r.URL.Path, api.OperatorPath)
		limit := protocol.MaxRequestBytes
		if fromOperator {
			limit = api.MaxRequestBytes
		}
		body, err := readBody(w, r, limit)
		if err != nil {
			http.Error(w, "the request's body did not arrive whole within the limit of a minute; send it again", http.StatusRequestTimeout)
			return
		}
		request := api.Request{Method: r.Method, Path: r.URL.Path, Body: body, Signature: r.Header.Get(protocol.SignatureHeader)}
		w.Header().Set("Content-Type", "application/json")
		if fromOperator && len(body) <= limit {
			who, refusal := p.claimant(r)
			if refusal == nil {
				refusal = who.key.Verify(r, body, operator.SigningName, now())
			}
			if refusal != nil {
				w.WriteHeader(http.StatusForbidden)
				_ = json.NewEncoder(w).Encode(refusal)
				return
			}
			request.Caller, request.Member, request.Key = who.as.Caller, who.as.Member, who.as.Key
			request.Invocation = r.Header.Get(operator.InvocationHeader)
		}
		response := calls.answer(r.Context(), request, fromOperator)
		for name, value := range response.Headers {
			w.Header().Set(name, value)
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(response.Body)))
		w.WriteHeader(response.Status)
		writeInPieces(w, response.Body)
	})
	return newGate(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !stock.Takes(r) {
			mux.ServeHTTP(w, r)
		} else if who, refusal := p.claimant(r); refusal != nil {
			stock.Refuse(w, refusal)
		} else {
			stock.Door{API: inProcess{&handler, who.as}, Endpoint: t.endpoint, Key: who.key, Now: now}.ServeHTTP(w, r)
		}
	}), p.knows, now)
}

// readBody reads one byte past the limit at most, so that the handler can refuse the request by name.
func readBody(w http.ResponseWriter, r *http.Request, limit int) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, int64(limit)+1))
	if err != nil || len(body) > limit {
		return body, err
	}
	// The gate's deadline is for the body, and not for a long poll that follows.
	return body, http.NewResponseController(w).SetReadDeadline(time.Time{})
}
