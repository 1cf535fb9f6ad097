package functions_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"muster/events"
	"muster/functions/api"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
)

func (w *world) invoke(invocation, operation string, request any) api.Response {
	body, err := json.Marshal(request)
	w.must(err)
	return w.api.Serve(w.t.Context(), api.Request{Method: http.MethodPost, Path: api.OperatorPath + operation, Body: body, Caller: "op", Invocation: invocation})
}

func TestAResentRequestMakesNothingTwice(t *testing.T) {
	w := newWorld(t)
	replies := make([]api.Response, 8)
	var sending sync.WaitGroup
	for n := range replies {
		sending.Go(func() { replies[n] = w.invoke("a", "CreateInstance", w.creating("")) })
	}
	sending.Wait()
	made := decoded[operator.CreateInstanceResult](w, w.invoke("a", "CreateInstance", w.creating("")))
	for _, r := range replies {
		if r.Status != http.StatusTooManyRequests && decoded[operator.CreateInstanceResult](w, r) != made {
			t.Errorf("got %s, and then %+v", r.Body, made)
		}
	}
	if n := len(w.instances()); n != 1 {
		t.Errorf("one request made %d instances", n)
	}
	if other := decoded[operator.CreateInstanceResult](w, w.invoke("b", "CreateInstance", w.creating(""))); other == made {
		t.Error("another invocation got the first one's reply")
	}
	for range 2 {
		decoded[operator.Empty](w, w.invoke("c", "DeleteLayer", operator.DeleteLayerRequest{LayerId: w.layers["db"]}))
		w.refused(w.invoke("d", "DeleteLayer", operator.DeleteLayerRequest{LayerId: w.layers["db"]}), "Unable to find layer")
	}
}

// unsureStore makes commits of several records, and then reports a fault.
type unsureStore struct{ ports.Store }

func (s unsureStore) Commit(ctx context.Context, writes []ports.Write, announce []events.Event) error {
	if err := s.Store.Commit(ctx, writes, announce); err != nil || len(writes) == 1 {
		return err
	}
	return errors.New("the reply was lost")
}

func TestARequestWhoseOutcomeIsUnknownIsNotRunAgain(t *testing.T) {
	w := newWorld(t)
	w.api.DB.Store = unsureStore{w.db.Store}
	if r := w.invoke("a", "CreateInstance", w.creating("")); r.Status != http.StatusInternalServerError {
		t.Fatalf("got %d", r.Status)
	}
	w.api.DB, w.now = w.db, w.now.Add(2*time.Minute)
	w.refused(w.invoke("a", "CreateInstance", w.creating("")), "the change may have been made")
	if n := len(w.instances()); n != 1 {
		t.Errorf("there are %d instances", n)
	}
}

func TestOldReceiptsDoNotPileUp(t *testing.T) {
	w := newWorld(t)
	const requests = 60
	for n := range requests {
		w.now = w.now.Add(records.ReceiptLifetime + time.Second)
		decoded[operator.Empty](w, w.invoke(fmt.Sprint(n), "DeleteLayer", struct{ LayerId string }{
			ask[operator.CreateLayerResult](w, "CreateLayer", json.RawMessage(`{"Type": "custom", "Shortname": "x", "StackId": "`+w.stackID+`"}`)).LayerId,
		}))
	}
	if left, err := w.db.Store.List(t.Context(), ports.Query{Partition: "receipts"}); err != nil || len(left) == 0 || len(left) > requests/3 {
		t.Errorf("%d receipts are left: %v", len(left), err)
	}
}

func TestOpsWorksFieldsAndTagsSurviveAnApply(t *testing.T) {
	w := newWorld(t)
	stackFields := operator.KeptStackFields{DefaultOs: new("Ubuntu 12.04 LTS"), Attributes: map[string]string{"Color": "red"}, UseOpsworksSecurityGroups: new(false)}
	layerFields := operator.KeptLayerFields{VolumeConfigurations: []operator.VolumeConfiguration{{MountPoint: "/data", Size: new(int32(10))}}}
	ask[operator.Empty](w, "UpdateStack", operator.UpdateStackRequest{StackId: w.stackID, KeptStackFields: stackFields})
	ask[operator.Empty](w, "UpdateLayer", operator.UpdateLayerRequest{LayerId: w.layers["db"], KeptLayerFields: layerFields})
	arns := []string{"arn:aws:opsworks:us-east-1::stack/" + w.stackID + "/", "arn:aws:opsworks:us-east-1:1:layer/" + w.layers["db"]}
	for _, arn := range arns {
		ask[operator.Empty](w, "TagResource", operator.TagResourceRequest{ResourceArn: arn, Tags: map[string]string{"a": "", "self": arn}})
	}
	changed := w.definition()
	changed.CustomJson = "{}"
	ask[operator.ApplyStackResult](w, "ApplyStack", changed)

	stack := ask[operator.DescribeStacksResult](w, "DescribeStacks", operator.Empty{}).Stacks[0]
	layer := ask[operator.DescribeLayersResult](w, "DescribeLayers", operator.DescribeLayersRequest{LayerIds: []string{w.layers["db"]}}).Layers[0]
	if diff := cmp.Diff(stackFields, stack.KeptStackFields) + cmp.Diff(layerFields, layer.KeptLayerFields); diff != "" {
		t.Error(diff)
	}
	for _, arn := range arns {
		first := ask[operator.ListTagsResult](w, "ListTags", operator.ListTagsRequest{ResourceArn: arn, Page: operator.Page{MaxResults: 1}})
		rest := ask[operator.ListTagsResult](w, "ListTags", operator.ListTagsRequest{ResourceArn: arn, Page: operator.Page{NextToken: first.NextToken}})
		if len(first.Tags) != 1 || len(rest.Tags) != 1 || rest.Tags["self"] != arn {
			t.Errorf("%s has %v and %v", arn, first, rest)
		}
	}
}

func TestBadOpsWorksFieldsAreRefusedByName(t *testing.T) {
	w := newWorld(t)
	arn, pinned := "arn:aws:opsworks:us-east-1:1:stack/"+w.stackID, w.creating("")
	pinned.AgentVersion = "4023"
	w.refused(w.call("CreateInstance", pinned), "pin the version with UpdateStack")
	w.refused(w.call("CreateInstance", map[string]string{"StackId": w.stackID, "Os": "Amazon Linux 2"}), "give the AmiId")
	w.refused(w.call("TagResource", operator.TagResourceRequest{ResourceArn: arn, Tags: map[string]string{"aws:x": ""}}), "cannot be a tag's key")
	w.refused(w.call("ListTags", operator.ListTagsRequest{ResourceArn: "shop"}), "give the Arn of a stack or a layer")
	w.refused(w.call("UpdateStack", map[string]string{"StackId": w.stackID, "DefaultOs": strings.Repeat("x", 20<<10)}), "the limit is 16 KiB")
	w.refused(w.call("CloneStack", operator.CloneStackRequest{SourceStackId: w.stackID, CloneAppIds: []string{"x"}}), "CloneAppIds has 1")
}

func TestAMachineThatNeverChecksInIsAServiceError(t *testing.T) {
	w := newWorld(t)
	id := ask[operator.CreateInstanceResult](w, "CreateInstance", w.creating("web1")).InstanceId
	i, err := w.db.Instance(t.Context(), id)
	w.must(err)
	i.Status, i.Reason = "start_failed", "its agent never checked in"
	var tx records.Tx
	tx.TouchInstance(i)
	w.must(w.db.Commit(t.Context(), &tx))
	for _, request := range []operator.DescribeServiceErrorsRequest{{StackId: w.stackID}, {InstanceId: id}, {ServiceErrorIds: []string{w.described("web1").LastServiceErrorId}}} {
		found := ask[operator.DescribeServiceErrorsResult](w, "DescribeServiceErrors", request).ServiceErrors
		if !slices.ContainsFunc(found, func(e operator.ServiceError) bool { return e.InstanceId == id && e.Message == i.Reason }) {
			t.Errorf("%+v: got %+v", request, found)
		}
	}
}
