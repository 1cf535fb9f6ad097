package command

import (
	"regexp"
	"testing"
)

func TestActivityListsTheNewestAcrossPages(t *testing.T) {
	serve(t, map[string][]string{"DescribeActivity": {
		`{"Activity": [{"By": "arn:aws:iam::1:user/ann", "Summary": "assigned web1 to web"}], "NextToken": "t"}`,
		`{"Activity": [{"By": "join token 1f", "Summary": "registered web1"}, {"Summary": "made a join token for 1 host"}]}`,
	}})
	want := regexp.MustCompile(`^TIME +BY +WHAT\n.* ann +assigned web1 to web\n.* join token 1f +registered web1\n$`)
	if got := muster(t, "activity -n 2", 0); !want.MatchString(got) {
		t.Errorf("activity prints:\n%s", got)
	}
}
