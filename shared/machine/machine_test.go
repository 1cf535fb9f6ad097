package machine

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func parse(t *testing.T, texts ...string) (s Spec) {
	t.Helper()
	for _, text := range texts {
		decoder := json.NewDecoder(strings.NewReader("{" + strings.ReplaceAll(text, "'", `"`) + "}"))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&s); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	}
	return s
}

func TestConstraints(t *testing.T) {
	type row struct{ name, refused, path, accepted string }
	rows := []row{
		{"1 ami or launch-template", `'ami':''`, "ami", `'ami':'','launch-template':{'id':'lt-1'}`},
		{"2 instance-type or launch-template", `'instance-type':''`, "instance-type", `'instance-type':'','launch-template':{'name':'web'}`},
		{"3 one form of user data", `'user-data':'a','user-data-base64':'YQ=='`, "user-data-base64", `'user-data-base64':'YW\nJj'`},
		{"4 tenancy", `'tenancy':'shared'`, "tenancy", `'tenancy':'host'`},
		{"5 not both of id and name", `'launch-template':{'id':'lt-1','name':'web'}`, "launch-template", `'launch-template':{'id':'lt-1'}`},
		{"5 one of id and name", `'launch-template':{'version':'2'}`, "launch-template", `'launch-template':{'name':'web','version':'2'}`},
		{"7 http-tokens", `'metadata-options':{'http-tokens':'enabled'}`, "metadata-options.http-tokens", `'metadata-options':{'http-tokens':'required'}`},
		{"8 hop limit from 1", `'metadata-options':{'http-put-response-hop-limit':0}`, "metadata-options.http-put-response-hop-limit", `'metadata-options':{'http-put-response-hop-limit':1}`},
		{"8 hop limit to 64", `'metadata-options':{'http-put-response-hop-limit':65}`, "metadata-options.http-put-response-hop-limit", `'metadata-options':{'http-put-response-hop-limit':64}`},
		{"12 root tags or volume-tags", `'volume-tags':{'a':'1'},'root-block-device':{'tags':{'b':'2'}}`, "root-block-device.tags", `'volume-tags':{'a':'1'},'root-block-device':{'volume-size':9}`},
		{"13 virtual-name or no-device", `'ephemeral-block-device':[{'device-name':'b','no-device':false}]`, "ephemeral-block-device.0.virtual-name", `'ephemeral-block-device':[{'device-name':'b','no-device':true},{'device-name':'c','virtual-name':'ephemeral0'}]`},
		{"a device has a name", `'ebs-block-device':[{}]`, "ebs-block-device.0.device-name", `'ebs-block-device':[{'device-name':'f'}]`},
		{"a device is mapped once", `'ebs-block-device':[{'device-name':'f'},{'device-name':'f'}]`, "ebs-block-device.1.device-name", `'ebs-block-device':[{'device-name':'f'},{'device-name':'g'}]`},
		{"groups are not empty", `'vpc-security-group-ids':[]`, "vpc-security-group-ids", `'vpc-security-group-ids':['sg-1']`},
		{"private-ip is IPv4", `'private-ip':'::1'`, "private-ip", `'private-ip':'10.0.0.4'`},
		{"shutdown behavior", `'instance-initiated-shutdown-behavior':'halt'`, "instance-initiated-shutdown-behavior", `'instance-initiated-shutdown-behavior':'stop'`},
		{"base64 is base64", `'user-data-base64':'#!/bin/sh'`, "user-data-base64", `'user-data':'#!/bin/sh'`},
		{"gzip is whole", `'user-data-base64':'H4sIAAAAAAAAA0sEAA=='`, "user-data-base64", `'user-data-base64':'H4sIAAAAAAAAA0sEAEO+t+gBAAAA'`},
		{"user data fits", `'user-data':'x` + strings.Repeat("x", MaxUserData) + `'`, "user-data", `'user-data':'` + strings.Repeat("x", MaxUserData) + `'`},
		{"tag keys are not reserved", `'tags':{'muster:stack':'x'}`, "tags.muster:stack", `'tags':{'muster':''}`},
	}
	for _, option := range []string{"http-endpoint", "http-protocol-ipv6", "instance-metadata-tags"} {
		block := "'metadata-options':{'" + option + "':'%s'}"
		rows = append(rows, row{"6 " + option, fmt.Sprintf(block, "on"), "metadata-options." + option, fmt.Sprintf(block, "disabled")})
	}
	for path, block := range map[string]string{"root-block-device": `'root-block-device':{%s}`, "ebs-block-device.0": `'ebs-block-device':[{'device-name':'f',%s}]`} {
		for _, r := range []row{
			{"9 iops only with gp3, io1 or io2", `'volume-type':'gp2','iops':100`, "iops", `'volume-type':'gp3','iops':3000`},
			{"9 only where a type is given", `'volume-type':'st1','iops':100`, "iops", `'iops':3000,'throughput':125`},
			{"10 io1 needs iops", `'volume-type':'io1'`, "iops", `'volume-type':'io1','iops':100`},
			{"10 io2 needs iops", `'volume-type':'io2'`, "iops", `'volume-type':'io2','iops':100`},
			{"11 throughput only with gp3", `'volume-type':'gp2','throughput':125`, "throughput", `'volume-type':'gp3','throughput':125`},
			{"a size is positive", `'volume-size':0`, "volume-size", `'volume-size':1`},
		} {
			rows = append(rows, row{r.name + " in " + path, fmt.Sprintf(block, r.refused), path + "." + r.path, fmt.Sprintf(block, r.accepted)})
		}
	}
	const base = `'ami':'ami-1','instance-type':'t3.micro'`
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			if found := parse(t, base, r.refused).Validate(); len(found) != 1 || strings.Join(found[0].Path, ".") != r.path {
				t.Errorf("refused %v, want %s", found, r.path)
			}
			if found := parse(t, base, r.accepted).Validate(); len(found) > 0 {
				t.Errorf("refused %v", found)
			}
		})
	}
}

func TestAllViolationsAreReportedAtOnce(t *testing.T) {
	if found := parse(t, `'tenancy':'x','root-block-device':{'volume-type':'io1','throughput':1}`).Validate(); len(found) != 5 {
		t.Error(found)
	}
}

func TestOverlay(t *testing.T) {
	const defaults = `'ami':'a','user-data':'x','monitoring':true,'tags':{'a':'1','b':'1'},'vpc-security-group-ids':['1'],
		'launch-template':{'id':'1'},'root-block-device':{'volume-size':9,'tags':{'a':'1'}},'metadata-options':{'http-tokens':'required'}`
	const own = `'user-data-base64':'eA==','monitoring':false,'vpc-security-group-ids':['2'],'launch-template':{'name':'n'},`
	base := parse(t, defaults)
	got := Overlay(base, parse(t, own+`'tags':{'b':'2'},'root-block-device':{'iops':5,'tags':{'b':'2'}}`))
	want := parse(t, own+`'ami':'a','tags':{'a':'1','b':'2'},'root-block-device':{'volume-size':9,'iops':5,'tags':{'a':'1','b':'2'}},'metadata-options':{'http-tokens':'required'}`)
	if blocks([]Spec{got}) != blocks([]Spec{want}) || blocks([]Spec{base}) != blocks([]Spec{parse(t, defaults)}) {
		t.Errorf("got %s from %s", blocks([]Spec{got}), blocks([]Spec{base}))
	}
}

func TestPlan(t *testing.T) {
	for _, c := range []struct {
		name, want, applied, seen string
		changes                   []string
	}{
		{"blank is not drift", ``, ``, `'ami':'a','key-name':'k','monitoring':true,'user-data':'x','tags':{'a':'1'},'root-block-device':{'volume-size':9}`, nil},
		{"drift", `'monitoring':true`, `'monitoring':true`, `'monitoring':false`, []string{"in-place monitoring false>true drift"}},
		{"a removed check is on again", ``, `'source-dest-check':false`, `'source-dest-check':false`, []string{"in-place source-dest-check false>true"}},
		{"removed groups and blocks stay", ``, `'vpc-security-group-ids':['1'],'metadata-options':{'http-tokens':'required'},'root-block-device':{'encrypted':true}`, `'vpc-security-group-ids':['1'],'root-block-device':{'encrypted':true}`, nil},
		{"a removed key replaces", ``, `'key-name':'k'`, `'key-name':'k'`, []string{"replace key-name k>"}},
		{"a removed profile is the default", ``, `'iam-instance-profile':'p'`, `'iam-instance-profile':'arn:aws:iam::1:instance-profile/x/p'`, []string{"in-place iam-instance-profile p>usual"}},
		{"writing down what AWS chose", `'subnet-id':'s'`, ``, `'subnet-id':'s'`, nil},
		{"an image by parameter", `'ami':'resolve:ssm:/a'`, `'ami':'resolve:ssm:/a'`, `'ami':'ami-1'`, nil},
		{"order means nothing", `'vpc-security-group-ids':['2','1'],'ebs-block-device':[{'device-name':'g'},{'device-name':'f'}]`, `'ebs-block-device':[{'device-name':'f'},{'device-name':'g'}]`, `'vpc-security-group-ids':['1','2']`, nil},
		{"the form of user data means nothing", `'user-data-base64':'H4sIAAAAAAAAA0sEAEO+t+gBAAAA'`, `'user-data':'a'`, `'user-data-base64':'YQ=='`, nil},
		{"a replacement may shrink", `'ami':'b','root-block-device':{'volume-size':8}`, `'ami':'a'`, `'ami':'a','root-block-device':{'volume-size':9}`, []string{"replace ami a>b", "replace root-block-device.volume-size 9>8"}},
		{"no options without an endpoint", `'metadata-options':{'http-endpoint':'disabled','http-put-response-hop-limit':2}`, ``, `'metadata-options':{'http-endpoint':'disabled','http-put-response-hop-limit':1}`, nil},
		{"a foreign tag is left", `'tags':{'b':'2'}`, `'tags':{'a':'1'}`, `'tags':{'a':'1','theirs':'1'}`, []string{"in-place tags a=1>", "in-place tags >b=2"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, change := range Plan(parse(t, c.want), parse(t, c.applied), Machine{Spec: parse(t, c.seen), DefaultProfile: "usual"}) {
				got = append(got, fmt.Sprintf("%s %s %s>%s%s", change.Kind, change.Field, change.From, change.To, map[bool]string{true: " drift"}[change.Drift]))
			}
			if !slices.Equal(got, c.changes) {
				t.Errorf("got %q, want %q", got, c.changes)
			}
		})
	}
}
