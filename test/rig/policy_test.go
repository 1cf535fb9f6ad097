package rig

import "testing"

func TestPolicy(t *testing.T) {
	call := need{"ssm:SendCommand", "arn:node/mi-1", map[string][]string{"ssm:resourceTag/owner": {"muster"}, "aws:TagKeys": {"a", "b"}}}
	const all = `"Effect": "Allow", "Action": "*", "Resource": "*"`
	for statements, want := range map[string]bool{
		``: false,
		`{"Effect": "Allow", "Action": ["s3:*", "SSM:send*"], "Resource": "arn:node/mi-?"}`:    true,
		`{"Effect": "Allow", "Action": "ssm:Send", "Resource": "*"}`:                           false,
		`{"Effect": "Allow", "Action": "*", "Resource": "arn:NODE/*"}`:                         false,
		`{"Effect": "Allow", "NotAction": "ssm:*", "Resource": "*"}`:                           false,
		`{` + all + `}, {"Effect": "Deny", "Action": "*", "NotResource": "arn:document/*"}`:    false,
		`{` + all + `, "Condition": {"StringEquals": {"ssm:resourceTag/owner": "muster"}}}`:    true,
		`{` + all + `, "Condition": {"StringEquals": {"ssm:resourceTag/owner": "must*"}}}`:     false,
		`{` + all + `, "Condition": {"StringNotLike": {"ssm:resourceTag/owner": "must*"}}}`:    false,
		`{` + all + `, "Condition": {"StringEquals": {"ssm:resourceTag/other": "x"}}}`:         false,
		`{` + all + `, "Condition": {"StringEqualsIfExists": {"ssm:resourceTag/other": "x"}}}`: true,
		`{` + all + `, "Condition": {"Null": {"ssm:resourceTag/owner": "true"}}}`:              false,
		`{` + all + `, "Condition": {"ForAllValues:StringEquals": {"aws:TagKeys": ["a"]}}}`:    false,
		`{` + all + `, "Condition": {"ForAnyValue:StringEquals": {"aws:TagKeys": ["a"]}}}`:     true,
		`{` + all + `, "Condition": {"DateGreaterThan": {"aws:CurrentTime": "2020-01-01"}}}`:   false,
	} {
		err := policy(asObject(`{"Statement": [`+statements+`]}`).objects("Statement")).check("the role", call)
		if (err == nil) != want {
			t.Errorf("%s: allowed should be %t; error: %v", statements, want, err)
		}
	}
}
