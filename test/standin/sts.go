// Package standin has small HTTP stand-ins for what moto lacks: SSM's Run Command and activations, and an
// STS that checks signatures. They sit behind the real SDK. They follow AWS's documents, and have never
// been compared with AWS itself.
package standin

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// STS answers GetCallerIdentity, signed in its headers or presigned, for the keys that were added to Keys.
type STS struct{ Keys *Keys }

func (s STS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short body fails the signature
	form, _ := url.ParseQuery(r.URL.RawQuery + "&" + string(body))
	caller, err := s.Keys.Verify(r, body)
	arn := strings.Split(caller.ARN, ":")
	switch {
	case err != nil:
		stsError(w, http.StatusForbidden, "SignatureDoesNotMatch", err.Error())
	case caller.Service != "sts":
		stsError(w, http.StatusForbidden, "SignatureDoesNotMatch", "the credential should be scoped to the service sts")
	case form.Get("Action") != "GetCallerIdentity" || form.Get("Version") != "2011-06-15":
		stsError(w, http.StatusBadRequest, "InvalidAction", "the stand-in knows only GetCallerIdentity of version 2011-06-15")
	case len(arn) < 6:
		stsError(w, http.StatusInternalServerError, "InternalFailure", caller.ARN+" is no ARN")
	default:
		result := callerIdentity{Arn: caller.ARN, Account: arn[4], UserID: "AIDASTANDIN"}
		if strings.HasPrefix(arn[5], "assumed-role/") {
			result.UserID = "AROASTANDIN:" + arn[5][strings.LastIndex(arn[5], "/")+1:]
		}
		result.write(w, r.Header.Get("Accept") == "application/json")
	}
}

type callerIdentity struct {
	Arn, Account string
	UserID       string `json:"UserId" xml:"UserId"`
}

func (c callerIdentity) write(w http.ResponseWriter, asJSON bool) {
	reply := struct {
		XMLName                 xml.Name `json:"-" xml:"https://sts.amazonaws.com/doc/2011-06-15/ GetCallerIdentityResponse"`
		GetCallerIdentityResult callerIdentity
	}{GetCallerIdentityResult: c}
	if asJSON {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"GetCallerIdentityResponse": reply}) // the caller has gone
		return
	}
	w.Header().Set("Content-Type", "text/xml")
	_ = xml.NewEncoder(w).Encode(reply)
}

func stsError(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "text/xml")
	w.WriteHeader(status)
	_ = xml.NewEncoder(w).Encode(struct {
		XMLName xml.Name `xml:"ErrorResponse"`
		Code    string   `xml:"Error>Code"`
		Message string   `xml:"Error>Message"`
	}{Code: code, Message: message})
}
