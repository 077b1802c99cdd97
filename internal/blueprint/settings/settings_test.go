package settings_test

import (
	"strings"
	"testing"

	"imprint/internal/blueprint/settings"
)

func TestCheck(t *testing.T) {
	const role = "arn:aws:iam::123456789012:role/"
	for _, c := range []struct {
		setting   *settings.Setting
		good, bad []string
	}{
		{
			settings.Prefix, []string{"a", "team-2", "defaults", strings.Repeat("a", 24)},
			[]string{"", "Team", "2a", "a-", "a--b", "a_b", "a\n", "awsome", "ssm-x", "default", "sthree", strings.Repeat("a", 25)},
		},
		{
			settings.AllowAPIs, []string{"", "a1b2c3d4e5", "a1b2c3d4e5,f6g7h8i9j0"},
			[]string{"orders", "a1b2c3d4e*", "a1b2c3d4e5,*", "a1b2c3d4e5,", ",", strings.Repeat("a1b2c3d4e5,", 25) + "a1b2c3d4e5"},
		},
		{settings.AllowApplications, []string{"abc1234"}, []string{"my-shop", "abc1234/x"}},
		{settings.AllowPolicies, []string{"0b0f4c3e-1d2a-4b5c-8d9e-0a1b2c3d4e5f"}, []string{"edge"}},
		{settings.AllowZones, []string{"Z0123456789ABCDEFGHIJ"}, []string{"example.com", "/hostedzone/Z0123456789"}},
		{settings.AllowRoles, []string{role + "api", role + "apis/*," + role + "x"}, []string{"*", role + "*", "api", role + "a*b"}},
		{settings.AllowSourceBuckets, []string{"builds,team-*"}, []string{"*", "s3://builds", "builds/specs"}},
		{settings.Keep, []string{"0", "1000000"}, []string{"", "-1", "1.5", "many", "1000001"}},
		{settings.KeepDays, []string{"36500"}, []string{"36501"}},
		{
			settings.PruneSchedule, []string{"rate(12 hours)", "cron(0 3 ? * MON-FRI *)"},
			[]string{"daily", "rate(1 days)", "rate(2 day)", "rate(0 days)", "cron(0 3 * * *)"},
		},
		{settings.LogRetentionDays, []string{"3653"}, []string{"0", "10"}},
		{
			settings.KeyARN, []string{"arn:aws-cn:kms:cn-north-1:123456789012:key/mrk-0123"},
			[]string{"alias/mine", "arn:aws:kms:us-east-1:123456789012:alias/mine"},
		},
		{settings.MemoryMB, []string{"512", "1024"}, []string{"", "256", "4096", "512MB"}},
		{settings.ExistingData, []string{"true"}, []string{"yes"}},
	} {
		for _, value := range append(c.good, c.setting.Default) {
			if err := c.setting.Check(value); err != nil {
				t.Error(err)
			}
		}
		for _, value := range c.bad {
			if err := c.setting.Check(value); err == nil || !strings.Contains(err.Error(), c.setting.ContextKey()) || strings.Contains(err.Error(), "\n") {
				t.Errorf("%s %q: got %v, want one line that names the setting", c.setting.Name, value, err)
			}
		}
	}
}

func TestContextTakesFlagsAndJSON(t *testing.T) {
	values, err := settings.FromContext(map[string]any{
		"keep": 1e6, "keepDays": "7", "existingData": true, "allowZones": []any{},
		"allowApis": []any{"a1b2c3d4e5", "f6g7h8i9j0"}, "allowApplications": "abc1234, def5678",
		"aws:cdk:enable-path-metadata": true, "@aws-cdk/core:flag": true, "cli-telemetry": false,
	})
	if err != nil {
		t.Fatal(err)
	}
	for setting, want := range map[*settings.Setting]string{
		settings.Keep: "1000000", settings.KeepDays: "7", settings.ExistingData: "true", settings.AllowZones: "",
		settings.AllowAPIs: "a1b2c3d4e5,f6g7h8i9j0", settings.AllowApplications: "abc1234,def5678", settings.AllowPolicies: "*",
	} {
		if got := values.Get(setting); got != want {
			t.Errorf("%s = %q, want %q", setting.Name, got, want)
		}
	}
}

func TestContextRefusesWhatWouldLeaveAListOpen(t *testing.T) {
	for _, key := range []string{"allowApi", "AllowApis", "allow-apis", "allow_apis", "allow-api", "imprint:allowApis"} {
		if _, err := settings.FromContext(map[string]any{key: "a1b2c3d4e5"}); err == nil || !strings.Contains(err.Error(), "expected prefix, allowApis") {
			t.Errorf("%s: got %v, want a refusal that lists the keys", key, err)
		}
	}
	if _, err := settings.FromContext(map[string]any{"allowApis": nil}); err == nil {
		t.Error("null was accepted")
	}
}
