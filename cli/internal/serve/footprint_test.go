package serve

import (
	"net/http"
	"testing"
	"testing/synctest"

	"muster/functions/api"
)

func TestAnAgentThatGetsNoTurnIsToldToTryAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, request := newAnswerer(&api.Handler{Now: now}, &crowding{}), api.Request{Method: http.MethodPost, Path: "/none"}
		for range agentCalls - 1 {
			calls.working <- struct{}{}
		}
		for range 2 { // the first gives the last place back
			if got := calls.answer(t.Context(), request, false); got.Status/100 != 4 {
				t.Errorf("with a place free, an unknown route got %d", got.Status)
			}
		}
		if !calls.crowding.load().Overloaded {
			t.Error("with one place free, the server is not overloaded")
		}
		calls.working <- struct{}{}
		if got := calls.answer(t.Context(), request, false); got.Status != http.StatusServiceUnavailable {
			t.Errorf("with no place free, an agent got %d", got.Status)
		}
		if got := calls.answer(t.Context(), request, true); got.Status/100 != 4 {
			t.Errorf("with no place free, an operator got %d", got.Status)
		}
		if load := calls.crowding.load(); load.Overloaded || load.RefusedAt.IsZero() {
			t.Errorf("after a refusal, and a quarter of a minute without an answer, the load is %+v", load)
		}
	})
}
