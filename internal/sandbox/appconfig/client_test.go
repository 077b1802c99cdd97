package appconfig_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"imprint/internal/sandbox/simtest"
)

// client is an application that polls for its configuration.
type client struct {
	endpoint, token string
}

func (a *account) session(more string) (*client, int) {
	body := `{"ApplicationIdentifier": "shop", "EnvironmentIdentifier": "prod", "ConfigurationProfileIdentifier": "` + *a.profile + `"` + more + `}`
	reply, err := http.Post(*a.Config.BaseEndpoint+"/configurationsessions", "application/json", strings.NewReader(body))
	if err != nil {
		a.t.Fatal(err)
	}
	defer reply.Body.Close()
	var out struct{ InitialConfigurationToken string }
	equal(a.t, "decode", json.NewDecoder(reply.Body).Decode(&out), nil)
	return &client{*a.Config.BaseEndpoint, out.InitialConfigurationToken}, reply.StatusCode
}

// poll returns the content, or the status of a refusal.
func (c *client) poll() string {
	reply, err := http.Get(c.endpoint + "/configuration?configuration_token=" + c.token)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Sprint(reply.StatusCode)
	}
	c.token = reply.Header.Get("Next-Poll-Configuration-Token")
	return string(simtest.Must(io.ReadAll(reply.Body)))
}

func TestAClientGetsEachChangeOnce(t *testing.T) {
	a := withVersion(t)
	_, status := a.session("")
	equal(t, "before any deployment", status, http.StatusNotFound)
	instant := a.instant()
	simtest.Must(a.deploy(instant, "1"))
	c, _ := a.session("")
	equal(t, "first poll", c.poll(), `{"limit": 5}`)
	equal(t, "no change", c.poll(), "")

	simtest.Must(a.create(`{"limit": 6}`, versionInput{}))
	simtest.Must(a.deploy(instant, "2"))
	equal(t, "delete", a.deleteVersion(2), nil)
	equal(t, "a deployment outlives its version", c.poll(), `{"limit": 6}`)
	equal(t, "revert", a.stop(2, true), nil)
	equal(t, "reverted", c.poll(), `{"limit": 5}`)

	slow, _ := a.session(`, "RequiredMinimumPollIntervalInSeconds": 30`)
	equal(t, "too early", slow.poll()+" "+slow.poll(), `{"limit": 5} 400`)
	a.Advance(25 * time.Hour)
	equal(t, "an expired token", c.poll(), "400")
}

func TestARolloutReachesAShareOfTheClients(t *testing.T) {
	a := withVersion(t)
	simtest.Must(a.deploy(a.instant(), "1"))
	simtest.Must(a.create(`{"limit": 6}`, versionInput{}))
	simtest.Must(a.deploy("AppConfig.Linear50PercentEvery30Seconds", "2"))
	for _, kinds := range []int{1, 2, 1} {
		answers := map[string]bool{}
		for range 40 {
			c, _ := a.session("")
			answers[c.poll()] = true
		}
		equal(t, "different answers", len(answers), kinds)
		a.Advance(30 * time.Second)
	}
}

func TestClientsGetFlagsInTheRetrievalFormat(t *testing.T) {
	a := start(t, "AWS.AppConfig.FeatureFlags")
	simtest.Must(a.create(`{"version": "1", "flags": {"on": {"name": "On"}, "off": {"name": "Off"}, "split": {"name": "Split"}}, "values": {
		"on": {"enabled": true, "limit": 5}, "off": {"enabled": false, "limit": 5},
		"split": {"_variants": [{"name": "beta", "enabled": false, "rule": "(exists key::\"beta\")"},
			{"name": "rest", "enabled": true, "attributeValues": {"limit": 1}}]}}}`, versionInput{}))
	simtest.Must(a.deploy(a.instant(), "1"))
	c, _ := a.session("")
	equal(t, "flags", c.poll(), `{"off":{"enabled":false},"on":{"enabled":true,"limit":5},"split":{"_variant":"rest","enabled":true,"limit":1}}`)
}
