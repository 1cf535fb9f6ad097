package rig

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMovingToAWSAndBack(t *testing.T) {
	t.Parallel()
	testscript.Run(t, only(t, planes(t)(), "testdata/moving.txtar"))
}
