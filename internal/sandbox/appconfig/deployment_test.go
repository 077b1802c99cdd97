package appconfig_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/appconfig"
	"github.com/aws/aws-sdk-go-v2/service/appconfig/types"

	"imprint/internal/sandbox/sim"
	"imprint/internal/sandbox/simtest"
)

func withVersion(t *testing.T) *account {
	a := start(t, "AWS.Freeform")
	simtest.Must(a.create(`{"limit": 5}`, versionInput{VersionLabel: new("first")}))
	return a
}

func (a *account) instant() string {
	return *simtest.Must(a.CreateDeploymentStrategy(a.t.Context(), &sdk.CreateDeploymentStrategyInput{
		Name: new("instant"), DeploymentDurationInMinutes: new(int32(0)), GrowthFactor: new(float32(100))})).Id
}

func (a *account) deploy(strategy, version string) (*sdk.StartDeploymentOutput, error) {
	return a.StartDeployment(a.t.Context(), &sdk.StartDeploymentInput{
		ApplicationId: a.app, EnvironmentId: a.env, ConfigurationProfileId: a.profile, DeploymentStrategyId: &strategy, ConfigurationVersion: &version})
}

func (a *account) stop(n int32, revert bool) error {
	_, err := a.StopDeployment(a.t.Context(), &sdk.StopDeploymentInput{ApplicationId: a.app, EnvironmentId: a.env, DeploymentNumber: &n, AllowRevert: &revert})
	return err
}

// after moves the clock and describes a deployment and its environment.
func (a *account) after(wait time.Duration, n int32) string {
	a.Advance(wait)
	d := simtest.Must(a.GetDeployment(a.t.Context(), &sdk.GetDeploymentInput{ApplicationId: a.app, EnvironmentId: a.env, DeploymentNumber: &n}))
	env := simtest.Must(a.GetEnvironment(a.t.Context(), &sdk.GetEnvironmentInput{ApplicationId: a.app, EnvironmentId: a.env}))
	return fmt.Sprintf("%s %g %s %s", d.State, *d.PercentageComplete, d.EventLog[0].TriggeredBy, env.State)
}

func TestRolloutAndBake(t *testing.T) {
	a := withVersion(t)
	started := simtest.Must(a.deploy("AppConfig.Linear50PercentEvery30Seconds", "first"))
	equal(t, "start", fmt.Sprint(started.State, " ", len(started.EventLog)), "DEPLOYING 1")
	equal(t, "rollout", a.after(30*time.Second, 1), "DEPLOYING 50 APPCONFIG Deploying")
	equal(t, "bake", a.after(30*time.Second, 1), "BAKING 100 APPCONFIG Deploying")
	_, err := a.deploy("AppConfig.AllAtOnce", "1")
	simtest.Refused(t, err, "ConflictException", "currently has a state of DEPLOYING")
	equal(t, "end", a.after(time.Minute, 1), "COMPLETE 100 APPCONFIG ReadyForDeployment")

	_, err = a.deploy("AppConfig.AllAtOnce", "9")
	simtest.Refused(t, err, "ResourceNotFoundException", "Could not find configuration limits with version number 9")
	equal(t, "instant", simtest.Must(a.deploy(a.instant(), "1")).State, "COMPLETE")
	items := simtest.Must(a.ListDeployments(t.Context(), &sdk.ListDeploymentsInput{ApplicationId: a.app, EnvironmentId: a.env})).Items
	equal(t, "list", fmt.Sprint(items[0].DeploymentNumber, " ", *items[1].ConfigurationVersion, " ", items[1].CompletedAt.Sub(*items[1].StartedAt)), "2 first 2m0s")
	equal(t, "delete a deployed version", a.deleteVersion(1), nil)
}

func TestStopAndRevert(t *testing.T) {
	a := withVersion(t)
	instant := a.instant()
	simtest.Must(a.deploy("AppConfig.AllAtOnce", "1"))
	equal(t, "stop", a.stop(1, false), nil)
	equal(t, "stopped", a.after(0, 1), "ROLLED_BACK 0 USER RolledBack")

	simtest.Must(a.deploy(instant, "1"))
	simtest.Refused(t, a.stop(2, false), "BadRequestException", "cannot be stopped, it has a status of COMPLETE")
	equal(t, "revert", a.stop(2, true), nil)
	equal(t, "reverted", a.after(0, 2), "REVERTED 0 USER Reverted")

	simtest.Must(a.deploy(instant, "1"))
	a.Advance(73 * time.Hour)
	simtest.Refused(t, a.stop(3, true), "BadRequestException", "cannot be stopped")
}

func TestMonitors(t *testing.T) {
	a := withVersion(t)
	simtest.Must(a.UpdateEnvironment(t.Context(), &sdk.UpdateEnvironmentInput{ApplicationId: a.app, EnvironmentId: a.env, Monitors: []types.Monitor{{AlarmArn: new("errors")}}}))
	a.SetAlarm("errors", sim.Alarm{State: "ALARM"})
	simtest.Must(a.deploy("AppConfig.AllAtOnce", "1"))
	equal(t, "actions disabled", a.after(time.Minute, 1), "BAKING 100 APPCONFIG Deploying")
	a.SetAlarm("errors", sim.Alarm{State: "INSUFFICIENT_DATA", ActionsEnabled: true})
	a.SetAlarm("errors", sim.Alarm{State: "OK", ActionsEnabled: true})
	equal(t, "brief alarm", a.after(0, 1), "ROLLING_BACK 100 CLOUDWATCH_ALARM RollingBack")
	equal(t, "later", a.after(time.Hour, 1), "ROLLED_BACK 0 APPCONFIG RolledBack")

	simtest.Must(a.deploy("AppConfig.AllAtOnce", "1"))
	a.Advance(10 * time.Minute)
	a.SetAlarm("errors", sim.Alarm{State: "ALARM", ActionsEnabled: true})
	equal(t, "alarm after the bake", a.after(0, 2), "COMPLETE 100 APPCONFIG ReadyForDeployment")

	equal(t, "a revert ignores the alarm", a.stop(2, true), nil)
	simtest.Must(a.deploy(a.instant(), "1"))
	equal(t, "an instant deployment does not", a.after(time.Minute, 3), "ROLLED_BACK 0 APPCONFIG RolledBack")
}

func TestValidatorsRunAtStartOnly(t *testing.T) {
	a := withVersion(t)
	simtest.Must(a.UpdateConfigurationProfile(t.Context(), &sdk.UpdateConfigurationProfileInput{ApplicationId: a.app, ConfigurationProfileId: a.profile,
		Validators: []types.Validator{{Type: "JSON_SCHEMA", Content: new(
			`{"$schema": "http://json-schema.org/draft-07/schema#", "required": ["limit"], "const": "not of draft 4"}`)}}}))
	simtest.Must(a.create(`{}`, versionInput{}))
	_, err := a.deploy("AppConfig.AllAtOnce", "2")
	simtest.Refused(t, err, "BadRequestException", "Could not build JSON schema from invalid input")
	_, err = a.ValidateConfiguration(t.Context(), &sdk.ValidateConfigurationInput{ApplicationId: a.app, ConfigurationProfileId: a.profile, ConfigurationVersion: new("2")})
	simtest.Refused(t, err, "BadRequestException", "limit")
	equal(t, "number", simtest.Must(a.deploy("AppConfig.AllAtOnce", "1")).DeploymentNumber, 1)
}

func TestDescribe(t *testing.T) {
	a := withVersion(t)
	equal(t, "tagged create", fmt.Sprint(a.Calls()[0].Needs), "[{appconfig:CreateApplication *} {appconfig:TagResource *}]")
	a.Intercept("StartDeployment", a.Service().Throttle)
	_, err := a.deploy("AppConfig.AllAtOnce", "1")
	simtest.Refused(t, err, "ThrottlingException", "")
	call := a.Calls()[0]
	short := strings.NewReplacer("appconfig:StartDeployment arn:aws:appconfig:us-east-1:123456789012:", "", *a.app, "A", *a.profile, "P", *a.env, "E")
	equal(t, "start", short.Replace(fmt.Sprint(call)), "{StartDeployment true [{application/A} {application/A/configurationprofile/P} "+
		"{application/A/environment/E} {deploymentstrategy/AppConfig.AllAtOnce}] [{StartDeployment 100ms 10}]}")
}
