package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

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

	"DescribeDamage":       op(call.describeDamage),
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
