package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
)

// call is one authenticated operator's request under way.
type call struct {
	Handler
	by      string
	arrived time.Time
	account *account
}

type operation func(c call, ctx context.Context, body []byte) (any, error)

var operations = map[string]operation{
	"CreateStack":           op(call.createStack),
	"CloneStack":            op(call.cloneStack),
	"UpdateStack":           op(call.updateStack),
	"DeleteStack":           op(call.deleteStack),
	"DescribeStacks":        op(call.describeStacks),
	"DescribeActivity":      op(call.describeActivity),
	"ApplyStack":            op(call.applyStack),
	"CreateCookbooksUpload": op(call.createCookbooksUpload),

	"CreateLayer":    op(call.createLayer),
	"UpdateLayer":    op(call.updateLayer),
	"DeleteLayer":    op(call.deleteLayer),
	"DescribeLayers": op(call.describeLayers),

	"CreateJoinToken":    op(call.createJoinToken),
	"DescribeJoinTokens": op(call.describeJoinTokens),
	"DeleteJoinToken":    op(call.deleteJoinToken),

	"CreateUserProfile":     op(call.createUserProfile),
	"UpdateUserProfile":     op(call.updateUserProfile),
	"DeleteUserProfile":     op(call.deleteUserProfile),
	"DescribeUserProfiles":  op(call.describeUserProfiles),
	"DescribeMyUserProfile": op(call.describeMyUserProfile),
	"UpdateMyUserProfile":   op(call.updateMyUserProfile),
	"SetPermission":         op(call.setPermission),
	"DescribePermissions":   op(call.describePermissions),

	"DescribeAgentVersions": op(call.describeAgentVersions),

	"AssignInstance":            op(call.assignInstance),
	"UnassignInstance":          op(call.unassignInstance),
	"DeregisterInstance":        op(call.deregisterInstance),
	"DescribeInstances":         op(call.describeInstances),
	"DescribeInstanceHistory":   op(call.describeInstanceHistory),
	"DescribeInstanceSummaries": op(call.describeInstanceSummaries),
	"DescribeDoorbells":         op(call.describeDoorbells),

	"CreateInstance": op(call.createInstance),
	"UpdateInstance": op(call.updateInstance),
	"StartInstance":  op(call.startInstance),
	"StopInstance":   op(call.stopInstance),
	"RebootInstance": op(call.rebootInstance),
	"DeleteInstance": op(call.deleteInstance),
	"StartStack":     op(call.startStack),
	"StopStack":      op(call.stopStack),

	"SetTimeBasedAutoScaling":      op(call.setTimeBasedAutoScaling),
	"DescribeTimeBasedAutoScaling": op(call.describeTimeBasedAutoScaling),
	"SetLoadBasedAutoScaling":      op(call.setLoadBasedAutoScaling),
	"DescribeLoadBasedAutoScaling": op(call.describeLoadBasedAutoScaling),

	"RegisterRdsDbInstance":   op(call.registerRdsDbInstance),
	"UpdateRdsDbInstance":     op(call.updateRdsDbInstance),
	"DeregisterRdsDbInstance": op(call.deregisterRdsDbInstance),
	"DescribeRdsDbInstances":  op(call.describeRdsDbInstances),

	"CreateApp":    op(call.createApp),
	"UpdateApp":    op(call.updateApp),
	"DeleteApp":    op(call.deleteApp),
	"DescribeApps": op(call.describeApps),

	"CancelDeployment":    op(call.cancelDeployment),
	"CreateDeployment":    op(call.createDeployment),
	"DescribeDeployments": op(call.describeDeployments),
	"DescribeCommands":    op(call.describeCommands),
	"DescribeCommandLog":  op(call.describeCommandLog),

	"DescribeDeploymentTargets": op(call.describeDeploymentTargets),

	"TagResource":   op(call.tagResource),
	"UntagResource": op(call.untagResource),
	"ListTags":      op(call.listTags),

	"DescribeStackSummary":                op(call.describeStackSummary),
	"DescribeStackProvisioningParameters": op(call.describeStackProvisioningParameters),
	"GetHostnameSuggestion":               op(call.getHostnameSuggestion),
	"DescribeOperatingSystems":            op(call.describeOperatingSystems),
	"DescribeServiceErrors":               op(call.describeServiceErrors),

	"ExportRecords": op(call.exportRecords),
	"ExportBlobs":   op(call.exportBlobs),
	"BeginRestore":  op(call.beginRestore),
	"ClearRecords":  restoreStep(call.clearRecords),
	"ImportBlobs":   restoreStep(call.importBlobs),
	"ImportRecords": restoreStep(call.importRecords),
	"FinishRestore": restoreStep(call.finishRestore),

	"DescribeInstallation": op(call.describeInstallation),
	"DescribeDeadLetters":  deadLetters(ports.Keep),
	"RedriveDeadLetters":   deadLetters(ports.Resend),
	"DeleteDeadLetters":    deadLetters(ports.Drop),
}

// op decodes a request strictly, and runs the operation again whenever its commit loses a race.
func op[Req, Res any](do func(call, context.Context, Req) (Res, error)) operation {
	return func(c call, ctx context.Context, body []byte) (any, error) {
		var request Req
		if err := decodeStrictly(body, &request); err != nil {
			return nil, err
		}
		var result Res
		err := records.Retry(ctx, func() (err error) {
			c.account.entries = nil
			result, err = do(c, ctx, request)
			return err
		})
		return result, err
	}
}

func (h Handler) serveOperator(ctx context.Context, name string, r Request) (any, error) {
	do, known := operations[name]
	switch {
	case len(r.Body) > MaxRequestBytes:
		return nil, invalid("the request is larger than the limit of %d MiB; move bulky data into a cookbook, or split the stack", MaxRequestBytes>>20)
	case r.Caller == "":
		return nil, &operator.Error{Type: operator.UnrecognizedClient, Message: "the request is not signed by an operator"}
	case !known || r.Method != http.MethodPost:
		return nil, &operator.Error{Type: operator.UnknownOperationException, Message: fmt.Sprintf("Muster does not support %s %.80s", r.Method, r.Path)}
	}
	if needsWhole(name) {
		if err := h.DB.Whole(ctx); err != nil {
			return nil, err
		}
	}
	c := call{h, r.Caller, h.Now(), &account{operation: name}}
	if resendable(name, r) {
		return c.once(ctx, do, r)
	}
	return do(c, ctx, r.Body)
}

func decodeStrictly(body []byte, request any) error {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(request)
	var mistyped *json.UnmarshalTypeError
	switch {
	case err == nil && decoder.More():
		return invalid("the request has more after its JSON object")
	case err == nil:
		return nil
	case errors.As(err, new(*operator.Error)):
		return err
	case errors.As(err, &mistyped):
		return invalid("%s cannot be a JSON %s", cmp.Or(mistyped.Field, "the request"), mistyped.Value)
	}
	if field, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return invalid("Muster does not support the field %.80s in this operation", field)
	}
	return invalid("the request is not valid JSON: %v", err)
}

// maxIDs limits the IDs or names that one Describe request may list.
const maxIDs = 100

// pageOf turns a request's paging into the store's. No page holds more than most entries.
func pageOf(p operator.Page, most int) (records.Page, error) {
	if p.MaxResults < 0 {
		return records.Page{}, invalid("MaxResults is %d; give a positive number, or leave it out", p.MaxResults)
	}
	return records.Page{After: p.NextToken, Limit: min(cmp.Or(p.MaxResults, most), most)}, nil
}

// oneOf refuses a request that does not give exactly one of the named fields.
func oneOf(names string, given ...bool) error {
	count := 0
	for _, yes := range given {
		if yes {
			count++
		}
	}
	if count != 1 {
		return invalid("give exactly one of %s", names)
	}
	return nil
}

func fewIDs(field string, ids []string) error {
	if len(ids) > maxIDs {
		return invalid("%s has %d entries; ask for at most %d at a time", field, len(ids), maxIDs)
	}
	return nil
}

// each maps items in order, a few at a time, since every read may be a round trip.
// The result is never nil, and the error is that of the first item that failed.
func each[In, Out any](items []In, read func(In) (Out, error)) ([]Out, error) {
	results, errs := make([]Out, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(16)
	for n, item := range items {
		group.Go(func() error {
			results[n], errs[n] = read(item)
			return nil
		})
	}
	return results, cmp.Or(append(errs, group.Wait())...)
}

// eachLeft is each for IDs that may have come from a list. Those that have expired since are left out.
func eachLeft[Out any](listed bool, ids []string, read func(string) (Out, error)) ([]Out, error) {
	found, err := each(ids, func(id string) ([]Out, error) {
		one, err := read(id)
		if refusal, ok := errors.AsType[*operator.Error](err); listed && ok && refusal.Type == operator.ResourceNotFoundException {
			return nil, nil
		}
		return []Out{one}, err
	})
	return append([]Out{}, slices.Concat(found...)...), err
}

// orEmpty makes a list that is written as [] and not as null.
func orEmpty(list []string) []string {
	if list == nil {
		return []string{}
	}
	return list
}
