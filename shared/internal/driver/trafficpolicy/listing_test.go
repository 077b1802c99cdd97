package trafficpolicy_test

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"imprint/internal/sandbox/simtest"
	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/driver/drivertest"
)

func TestAVersionIsFoundWhateverAMarkerMeans(t *testing.T) {
	e := newEdge(t)
	for n := range 2 {
		_, _, err := e.d.Create(e.ctx, e.target, e.draft(single("A", fmt.Sprint("192.0.2.", n+2))))
		drivertest.Equal(t, "create", err, nil)
	}
	for meaning, marker := range map[string]func(int) string{
		"refused":   func(int) string { return "not issued" },
		"ignored":   func(int) string { return "" },
		"exclusive": func(n int) string { return strconv.Itoa(n + 1) },
	} {
		for n := 1; n <= 4; n++ {
			e.server.Intercept("ListTrafficPolicyVersions", func(w http.ResponseWriter, r *http.Request) {
				query := r.URL.Query()
				query.Set("trafficpolicyversion", marker(n))
				r.URL.RawQuery = query.Encode()
				e.server.Service().ServeHTTP(w, r)
			})
			v, err := e.d.Version(e.ctx, e.target, fmt.Sprintf("%s/%d", e.target.IDs[0], n))
			if n == 4 {
				drivertest.WantError(t, err, contract.NotFound)
			} else if err != nil || v.Number != int64(n) {
				t.Errorf("version %d when a marker is %s: got %+v, %v", n, meaning, v, err)
			}
		}
	}
}

// lagging has the first list after a create come back empty.
func (e *edge) lagging(create, list string) {
	e.server.Intercept(create, func(w http.ResponseWriter, r *http.Request) {
		e.server.Intercept(list, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, "<%[1]sResponse><IsTruncated>false</IsTruncated></%[1]sResponse>", list)
		})
		e.server.Service().ServeHTTP(w, r)
	})
}

func TestWhatWasJustCreatedCanBeFound(t *testing.T) {
	e := newEdge(t)
	e.lagging("CreateTrafficPolicy", "ListTrafficPolicies")
	e = e.found("late", single("A", "192.0.2.1"))
	_, err := e.d.Resolve(e.ctx, []string{"late"})
	drivertest.Equal(t, "the policy", err, nil)

	e.lagging("CreateTrafficPolicyInstance", "ListTrafficPolicyInstances")
	channel := func() driver.Channel { return simtest.Must(e.d.Channel(e.ctx, e.target, www, e.settings)) }
	drivertest.Equal(t, "move", e.d.Move(e.ctx, e.target, channel(), driver.Move{Version: e.target.IDs[0] + "/1", Settings: e.settings}), nil)
	drivertest.Equal(t, "the record exists", channel().Exists, true)
}

func TestAnIDNeedsNoListOfPolicies(t *testing.T) {
	e := newEdge(t)
	e.server.Calls()
	drivertest.Equal(t, "target", simtest.Must(e.d.Resolve(e.ctx, e.target.IDs)), e.target)
	calls := e.server.Calls()
	drivertest.Equal(t, "calls", fmt.Sprint(len(calls), " ", calls[0].Operation), "1 ListTrafficPolicyVersions")
}
