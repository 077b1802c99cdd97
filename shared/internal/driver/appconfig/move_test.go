package appconfig_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/appconfig"
	"github.com/aws/aws-sdk-go-v2/service/appconfig/types"

	"imprint/internal/sandbox/sim"
	"imprint/internal/sandbox/simtest"
	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/driver/drivertest"
)

// during names the calls that act makes, or only the writes.
func (s *shop) during(onlyWrites bool, act func()) string {
	s.server.Calls()
	act()
	var names []string
	for _, call := range s.server.Calls() {
		if call.Write || !onlyWrites {
			names = append(names, call.Operation)
		}
	}
	return strings.Join(names, " ")
}

// goBack makes an instant move, checks that it held, and names its writes.
func (s *shop) goBack(id string) string {
	s.t.Helper()
	writes := s.during(true, func() {
		drivertest.Equal(s.t, "move", s.d.Move(s.ctx, s.target, s.channel(), driver.Move{Version: id, Instant: true}), nil)
	})
	drivertest.Equal(s.t, "served", s.channel().Serving, id)
	return writes
}

func TestAWayBackPassesTheEnvironmentsAlarm(t *testing.T) {
	s := newShop(t, freeformType)
	s.release(s.publish(1), "instant")
	s.release(s.publish(2), "instant")
	simtest.Must(s.UpdateEnvironment(s.ctx, &sdk.UpdateEnvironmentInput{
		ApplicationId: &s.target.IDs[0], EnvironmentId: new(s.channel().ID), Monitors: []types.Monitor{{AlarmArn: new("errors")}},
	}))
	s.server.SetAlarm("errors", sim.Alarm{State: "ALARM", ActionsEnabled: true})
	drivertest.Equal(t, "writes", s.goBack("1"), "StopDeployment")
}

func TestAWayBackIsDeployedWhereARevertWillNotDo(t *testing.T) {
	const refused, untried = "StopDeployment StartDeployment", "StartDeployment"
	for name, c := range map[string]struct {
		then   func(*shop)
		writes string
	}{
		"too late":                {func(s *shop) { s.server.Advance(73 * time.Hour) }, refused},
		"another profile's since": {func(s *shop) { other := s.sibling(); other.release(other.publish(1), "instant") }, refused},
		"two versions back":       {func(s *shop) { s.release(s.publish(3), "instant") }, untried},
		"a promotion": {func(s *shop) {
			s.release("1", twoSteps)
			drivertest.Equal(s.t, "stop", s.d.Stop(s.ctx, s.target, s.channel()), nil)
		}, untried},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, freeformType)
			s.release(s.publish(1), "instant")
			s.release(s.publish(2), "instant")
			c.then(s)
			drivertest.Equal(t, "writes", s.goBack("1"), c.writes)
		})
	}
}

func TestARevertThatIsRetriedDeploysNothing(t *testing.T) {
	s := newShop(t, freeformType)
	s.release(s.publish(1), "instant")
	s.release(s.publish(2), "instant")
	s.server.Intercept("StopDeployment", func(w http.ResponseWriter, r *http.Request) {
		s.server.Service().ServeHTTP(httptest.NewRecorder(), r)
		s.server.Service().Fail(w, r)
	})
	drivertest.Equal(t, "writes", s.goBack("1"), "StopDeployment StopDeployment")
}

func TestADeploymentKeepsTheCustomerKey(t *testing.T) {
	s := newShop(t, freeformType)
	app, env := &s.target.IDs[0], new(s.channel().ID)
	simtest.Must(s.StartDeployment(s.ctx, &sdk.StartDeploymentInput{
		ApplicationId: app, EnvironmentId: env, ConfigurationProfileId: &s.target.IDs[1], ConfigurationVersion: new(s.publish(1)),
		DeploymentStrategyId: &s.instant, KmsKeyIdentifier: new("alias/shop"),
	}))
	s.release(s.publish(2), "instant")
	got := simtest.Must(s.GetDeployment(s.ctx, &sdk.GetDeploymentInput{ApplicationId: app, EnvironmentId: env, DeploymentNumber: new(int32(2))}))
	drivertest.Equal(t, "key", got.KmsKeyIdentifier, new("alias/shop"))
}

func TestIDsNeedNoListing(t *testing.T) {
	s := newShop(t, freeformType)
	env := s.channel().ID
	drivertest.Equal(t, "calls", s.during(false, func() {
		drivertest.Equal(t, "target", simtest.Must(s.d.Resolve(s.ctx, s.target.IDs)), s.target)
		drivertest.Equal(t, "name", simtest.Must(s.d.Channel(s.ctx, s.target, env, contract.Effective())).Name, s.env)
	}), "GetApplication GetConfigurationProfile GetEnvironment ListDeployments")

	shaped := simtest.Must(s.d.Resolve(s.ctx, s.NewTarget(t, "billing")))
	drivertest.Equal(t, "a name in the shape of an id", shaped.Names[0], "billing")
}

func TestNeighboursDeploymentsAreWalkedOnce(t *testing.T) {
	s := newShop(t, freeformType)
	other := s.sibling()
	crowd := func() {
		id := other.publish(0)
		for range 35 {
			other.release(id, "instant")
		}
	}
	pages := func(want driver.Channel) int {
		return strings.Count(s.during(false, func() { s.shows("channel", want) }), "ListDeployments")
	}
	crowd()
	s.channel()
	drivertest.Equal(t, "pages for a profile that was never deployed", pages(driver.Channel{}), 1)
	s.release(s.publish(1), "instant")
	crowd()
	drivertest.Equal(t, "pages for one that was deployed long ago", pages(driver.Channel{Serving: "1"}), 1)

	s.release(s.publish(2), twoSteps)
	drivertest.Equal(t, "stop", s.d.Stop(s.ctx, s.target, s.channel()), nil)
	crowd()
	failure := &driver.Failure{Version: "2", Mark: "to2", Undone: true, Reason: "deployment 72 was stopped or reverted on request"}
	s.shows("behind a stopped deployment", driver.Channel{Serving: "1", Failure: failure})
}

func TestAnEnvironmentThatWasEmptyIsNotTakenForWalked(t *testing.T) {
	s := newShop(t, freeformType)
	other := s.sibling()
	empty := s.channel()
	for _, from := range []*shop{s, other} {
		id := from.publish(1)
		for range 15 {
			drivertest.Equal(t, "move", from.d.Move(s.ctx, from.target, empty, driver.Move{Version: id}), nil)
		}
	}
	other.shows("near the top", driver.Channel{Serving: "1"})
	s.shows("on the second page", driver.Channel{Serving: "1"})
}
