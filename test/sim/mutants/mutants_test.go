package main

import (
	"strings"
	"testing"
)

func TestEachMutantStillApplies(t *testing.T) {
	for _, m := range mutants {
		if _, err := m.source("../../.."); err != nil {
			t.Error(err)
		}
	}
}

func TestAMutantThatNoLongerAppliesSaysSo(t *testing.T) {
	_, err := mutant{file: "go.mod", old: "no such text"}.source("../../..")
	if err == nil || !strings.Contains(err.Error(), "up to date") {
		t.Errorf("got %v", err)
	}
}
