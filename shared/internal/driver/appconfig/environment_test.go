package appconfig_test

import (
	"net/http"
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

const twoSteps = "AppConfig.Linear50PercentEvery30Seconds"

func (s *shop) channel() driver.Channel {
	return simtest.Must(s.d.Channel(s.ctx, s.target, s.env, contract.Effective()))
}

func (s *shop) move(id, strategy string) error {
	return s.d.Move(s.ctx, s.target, s.channel(), driver.Move{Version: id, Mark: "to" + id, Settings: contract.EffectiveSettings{Strategy: &strategy}})
}

func (s *shop) release(id, strategy string) {
	s.t.Helper()
	if err := s.move(id, strategy); err != nil {
		s.t.Fatal(err)
	}
}

// shows checks what the channel reports besides its identity.
func (s *shop) shows(when string, want driver.Channel) {
	s.t.Helper()
	got := s.channel()
	want.ID, want.Name, want.Exists = got.ID, s.env, true
	drivertest.Equal(s.t, when, got, want)
}

func TestRolloutThroughBake(t *testing.T) {
	s := newShop(t, freeformType)
	s.release(s.publish(1), "instant")
	s.release(s.publish(2), twoSteps)
	s.server.Advance(30 * time.Second)
	s.shows("rolling out", driver.Channel{Serving: "1", Incoming: &driver.Incoming{Version: "2", Mark: "to2", Percent: 50, Stoppable: true}})
	s.server.Advance(30 * time.Second)
	s.shows("baking", driver.Channel{Serving: "1", Incoming: &driver.Incoming{Version: "2", Mark: "to2", Percent: 100, Baking: true, Stoppable: true}})
	s.server.Advance(time.Minute)
	s.shows("complete", driver.Channel{Serving: "2"})
}

func TestStrategies(t *testing.T) {
	s := newShop(t, freeformType)
	id, slow := s.publish(1), s.newStrategy(t, "slow", 5)
	s.newStrategy(t, "instant", 5)
	s.release(id, "instant")
	s.shows("instant is always the stack's", driver.Channel{Serving: id})
	for _, strategy := range []string{"slow", slow} {
		s.release(id, strategy)
		drivertest.Equal(t, "gradual by "+strategy, s.channel().Incoming != nil, true)
		s.server.Advance(5 * time.Minute)
	}
	unknown := contract.EffectiveSettings{Strategy: new("sloe")}
	drivertest.WantError(t, s.d.Vet(s.ctx, s.target, s.channel(), nil, unknown), contract.NotFound, "strategy", "sloe")
	drivertest.Equal(t, "rollback", s.d.Move(s.ctx, s.target, s.channel(), driver.Move{Version: s.publish(2), Instant: true, Settings: unknown}), nil)
	s.shows("a rollback ignores the strategy", driver.Channel{Serving: "2"})
}

func TestProfilesShareAnEnvironment(t *testing.T) {
	s := newShop(t, freeformType)
	other := s.sibling()
	s.release(s.publish(1), "instant")
	for n := range 25 {
		other.release(other.publish(n), "instant")
	}
	other.release("1", twoSteps)
	const busy = "deployment 27 of appconfig/shop/other, started by Imprint, is under way"
	s.shows("behind pages of another's deployments", driver.Channel{Serving: "1", Busy: busy,
		Blocker: &driver.Blocker{Target: other.target, Deployment: "27", Mark: "to1", Stoppable: true}})
	drivertest.WantError(t, s.move("1", "instant"), contract.Busy, s.env, busy)
	blocking := s.channel().Blocker.Target
	theirs := simtest.Must(s.d.Channel(s.ctx, blocking, s.env, contract.Effective()))
	drivertest.Equal(t, "stop", s.d.Stop(s.ctx, blocking, theirs), nil)
	s.shows("after another's rollback", driver.Channel{Serving: "1"})

	s.refuse("StartDeployment", http.StatusConflict, "ConflictException", "Deployment number 28 already exists")
	drivertest.WantError(t, s.move("1", "instant"), contract.Busy)
	drivertest.Equal(t, "a number that only the other profile serves", other.d.Delete(s.ctx, other.target, "1", false), nil)
}

func TestABlockerFromOutsideHasNoMark(t *testing.T) {
	s := newShop(t, freeformType)
	other := s.sibling()
	simtest.Must(s.StartDeployment(s.ctx, &sdk.StartDeploymentInput{
		ApplicationId: &s.target.IDs[0], EnvironmentId: new(s.channel().ID), ConfigurationProfileId: &other.target.IDs[1],
		ConfigurationVersion: new(other.publish(1)), DeploymentStrategyId: new(twoSteps),
	}))
	s.shows("blocked", driver.Channel{
		Busy:    "deployment 1 of appconfig/shop/other, started outside Imprint, is under way",
		Blocker: &driver.Blocker{Target: other.target, Deployment: "1", Stoppable: true},
	})
}

func TestARunningExperimentIsAWarning(t *testing.T) {
	s := newShop(t, flagsType)
	warnings := func() string { return strings.Join(s.d.(driver.Warner).Warn(s.ctx, s.target, s.channel()), "; ") }
	app, off := &s.target.IDs[0], &types.TreatmentInput{FlagValue: &types.FlagValue{}}
	id := simtest.Must(s.CreateExperimentDefinition(s.ctx, &sdk.CreateExperimentDefinitionInput{
		ApplicationIdentifier: app, ConfigurationProfileIdentifier: &s.target.IDs[1], EnvironmentIdentifier: new(s.channel().ID),
		Name: new("bigger sale"), FlagKey: new("sale"), AudienceRule: new("(exists $user)"),
		Control: off, Treatments: []types.TreatmentInput{*off},
	})).Id
	drivertest.Equal(t, "while idle", warnings(), "")
	simtest.Must(s.StartExperimentRun(s.ctx, &sdk.StartExperimentRunInput{ApplicationIdentifier: app, ExperimentDefinitionIdentifier: id}))
	drivertest.Equal(t, "while running", strings.HasPrefix(warnings(), `experiment "bigger sale" overrides flag sale`), true)
	s.refuse("ListExperimentDefinitions", http.StatusForbidden, "AccessDeniedException", "no")
	drivertest.Equal(t, "where AWS will not say", warnings(), "")
}

func TestAlarmRollback(t *testing.T) {
	s := newShop(t, freeformType)
	simtest.Must(s.UpdateEnvironment(s.ctx, &sdk.UpdateEnvironmentInput{ApplicationId: &s.target.IDs[0], EnvironmentId: new(s.channel().ID), Monitors: []types.Monitor{{AlarmArn: new("errors")}}}))
	s.server.SetAlarm("errors", sim.Alarm{State: "OK", ActionsEnabled: true})
	s.release(s.publish(1), "instant")
	s.release(s.publish(2), twoSteps)
	s.server.SetAlarm("errors", sim.Alarm{State: "ALARM", ActionsEnabled: true})
	s.shows("rolling back", driver.Channel{Serving: "1", Busy: "deployment 2 is being rolled back"})
	drivertest.WantError(t, s.d.Delete(s.ctx, s.target, "2", false), contract.Conflict)
	s.server.Advance(time.Minute)
	s.shows("rolled back", driver.Channel{Serving: "1", Failure: &driver.Failure{Version: "2", Mark: "to2", Undone: true, Alarm: true,
		Reason: "a CloudWatch alarm made AppConfig roll back deployment 2: Rollback initiated by CloudWatch alarm errors"}})
	s.server.SetAlarm("errors", sim.Alarm{State: "OK", ActionsEnabled: true})
	s.release("1", "instant")
	s.shows("after a later deployment", driver.Channel{Serving: "1"})
}

func TestStopWinsAgainstCompletion(t *testing.T) {
	s := newShop(t, freeformType)
	s.release(s.publish(1), "instant")
	s.release(s.publish(2), twoSteps)
	stale := s.channel()
	s.server.Advance(time.Hour)
	for range 2 {
		drivertest.Equal(t, "stop", s.d.Stop(s.ctx, s.target, stale), nil)
	}
	s.shows("reverted", driver.Channel{Serving: "1", Failure: &driver.Failure{Version: "2", Mark: "to2", Undone: true, Reason: "deployment 2 was stopped or reverted on request"}})
}

func TestDeploymentByLabel(t *testing.T) {
	s := newShop(t, freeformType)
	labelled := func() {
		simtest.Must(s.CreateHostedConfigurationVersion(s.ctx, &sdk.CreateHostedConfigurationVersionInput{
			ApplicationId: &s.target.IDs[0], ConfigurationProfileId: &s.target.IDs[1], Content: []byte("x"), ContentType: new("text/plain"), VersionLabel: new("stable")}))
	}
	s.publish(1)
	labelled()
	s.release("stable", "instant")
	s.shows("one version has the label", driver.Channel{Serving: "2"})
	labelled()
	s.shows("two have", driver.Channel{})
	for _, id := range []string{"2", "3"} {
		drivertest.WantError(t, s.d.Delete(s.ctx, s.target, id, false), contract.Conflict, s.env)
	}
}

func TestOtherSpellingsOfADeployment(t *testing.T) {
	s := newShop(t, freeformType)
	s.release(s.publish(1), "instant")
	s.rewrite("ListDeployments", "COMPLETE", "Complete")
	s.shows("state in mixed case", driver.Channel{Serving: "1"})
	s.rewrite("ListDeployments", "ConfigurationProfileId", "Omitted")
	s.shows("summary without the profile", driver.Channel{Serving: "1"})

	s.release(s.publish(2), twoSteps)
	s.server.Advance(time.Hour)
	s.rewrite("ListDeployments", "COMPLETE", "BAKING")
	s.shows("completed between two reads", driver.Channel{Serving: "2"})
}

func TestDeleteLooksAtEveryEnvironment(t *testing.T) {
	s := newShop(t, freeformType)
	for range 12 {
		s.env, _ = s.NewChannel(t, s.target)
	}
	s.release(s.publish(1), "instant")
	drivertest.WantError(t, s.d.Delete(s.ctx, s.target, "1", false), contract.Conflict, s.env)

	s.refuse("ListDeployments", http.StatusForbidden, "AccessDeniedException", "no")
	err := s.d.Delete(s.ctx, s.target, s.publish(2), false)
	drivertest.Equal(t, "an unread environment stops it", err != nil && strings.Contains(err.Error(), "list the deployments"), true)
	drivertest.Equal(t, "versions", len(simtest.Must(s.d.Versions(s.ctx, s.target))), 2)
}
