package rig

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"muster/test/moto"
)

// account makes the calls that AWS makes for itself, which no policy governs.
type account struct {
	*moto.Account
	// url is the proxy's, which moto puts in queue URLs.
	url string
	// table keeps transactions away from a read of the stream. moto replaces the stream when it rolls one
	// back, and an iterator from before would show the writes that were undone.
	table sync.Mutex
}

func (a *account) arn(service, name string) string {
	region := moto.Region
	if service == "iam" || service == "sts" {
		region = ""
	}
	return fmt.Sprintf("arn:aws:%s:%s:%s:%s", service, region, a.ID, name)
}

// call takes an operation of a JSON protocol, such as sqs:CreateQueue.
func (a *account) call(operation string, input object) (object, error) {
	service, name, _ := strings.Cut(operation, ":")
	target := map[string]string{
		"dynamodb": "DynamoDB_20120810", "streams": "DynamoDBStreams_20120810", "sqs": "AmazonSQS", "events": "AWSEvents", "kms": "TrentService",
	}[service]
	if service == "streams" {
		service = "dynamodb"
	}
	r := httptest.NewRequest(http.MethodPost, a.url+"/", strings.NewReader(encode(input)))
	r.Header.Set("X-Amz-Target", target+"."+name)
	r.Header.Set("Content-Type", "application/x-amz-json-1.0")
	return a.send(service, r)
}

func (a *account) send(service string, r *http.Request) (object, error) {
	// moto tells the service from the signature's scope, and checks nothing else.
	r.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=rig/20000101/"+moto.Region+"/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	reply := httptest.NewRecorder()
	a.ServeHTTP(reply, r)
	if reply.Code != http.StatusOK {
		return nil, fmt.Errorf("moto answered %s %s with %d: %.500s", service, r.Header.Get("X-Amz-Target"), reply.Code, reply.Body)
	}
	return asObject(reply.Body.String()), nil
}
