package cli

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"imprint/shared/contract"
)

// settings collects the values that flags and key=value arguments give, by
// key. A nil value removes the key.
type settings map[string]any

// setting says how one key is written on the command line.
type setting struct {
	parse func(string) (any, error)
	help  string
	// toggle says that the flag alone means true.
	toggle bool
}

var knownSettings = map[string]setting{
	"prune":               {parseBool, "let retention delete versions", true},
	"keep":                {parseInt, "always keep the `N` most recently used versions", false},
	"keep_days":           {parseInt, "keep a version for `N` days after its last use", false},
	"create_channel":      {parseBool, "create the stage or record if it is missing", true},
	"hosted_zone_id":      {parseText, "the zone `ID` of a record to create", false},
	"ttl":                 {parseInt, "the TTL in `SECONDS` of a record to create", false},
	"variables":           {parseVariables, "", false},
	"strategy":            {parseText, "the AppConfig deployment strategy's `NAME` or id", false},
	"canary":              {parseCanary, "REST canary `STEPS`, as percent:minutes (10:5,50:5); a step without minutes waits for promote", false},
	"alarms":              {parseNames, "comma-separated CloudWatch alarm `NAMES` that undo the release", false},
	"bake_minutes":        {parseInt, "watch the alarms for `N` minutes after all traffic has moved", false},
	"confirm_minutes":     {parseInt, "undo the release unless it is promoted within `N` minutes", false},
	"require_approval":    {parseBool, "", true},
	"require_live_in":     {parseText, "", false},
	"allow_warnings":      {parseBool, "accept an API import that AWS warns about", true},
	"allow_breaking":      {parseBool, "accept breaking API changes; --allow-breaking=false refuses them", true},
	"import_base_path":    {parseText, "`MODE` for the document's base path: ignore, prepend or split", false},
	"default_integration": {parseText, "the Lambda function's `ARN`, or the base URL, that serves operations with no integration", false},
}

var (
	rolloutSettings = []string{
		"create_channel", "hosted_zone_id", "ttl", "strategy", "canary", "alarms", "bake_minutes", "confirm_minutes",
	}
	importSettings = []string{"allow_warnings", "allow_breaking", "import_base_path", "default_integration"}
)

// flags adds a flag for each key, named with dashes.
func (s settings) flags(cmd *cobra.Command, keys ...string) {
	for _, key := range keys {
		add := cmd.Flags().Func
		if knownSettings[key].toggle {
			add = cmd.Flags().BoolFunc
		}
		add(strings.ReplaceAll(key, "_", "-"), knownSettings[key].help, func(value string) error { return s.set(key, value) })
	}
}

// set parses a key's value. An unknown key is kept for decode to refuse, with
// the nearest name.
func (s settings) set(key, value string) error {
	known, ok := knownSettings[key]
	if !ok {
		known.parse = parseText
	}
	if _, twice := s[key]; twice {
		return errors.New("given twice")
	}
	parsed, err := known.parse(value)
	s[key] = parsed
	return err
}

func (s settings) decode() (contract.Settings, error) {
	var req contract.Request
	if len(s) == 0 {
		return req.Settings, nil
	}
	data, err := json.Marshal(map[string]settings{"settings": s})
	if err == nil {
		err = contract.Decode(data, &req)
	}
	return req.Settings, err
}

func parseText(value string) (any, error) { return value, nil }

func parseBool(value string) (any, error) {
	b, err := strconv.ParseBool(value)
	if err != nil {
		return nil, errors.New("expected true or false")
	}
	return b, nil
}

func parseInt(value string) (any, error) {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return nil, errors.New("expected a whole number")
	}
	return n, nil
}

func parseVariables(value string) (any, error) {
	var variables contract.Variables
	if json.Unmarshal([]byte(value), &variables) != nil {
		return nil, errors.New("expected a JSON object of text values, or use --var name=value")
	}
	return variables, nil
}

// parseList reads a JSON list, or items between commas. No text is no items.
func parseList(value string, parse func(string) (any, error)) (any, error) {
	if strings.HasPrefix(value, "[") && json.Valid([]byte(value)) {
		return json.RawMessage(value), nil
	}
	items := []any{}
	if value == "" {
		return items, nil
	}
	for item := range strings.SplitSeq(value, ",") {
		parsed, err := parse(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		items = append(items, parsed)
	}
	return items, nil
}

func parseNames(value string) (any, error) { return parseList(value, parseText) }

func parseCanary(value string) (any, error) { return parseList(value, parseStep) }

func parseStep(value string) (any, error) {
	wrong := errors.New("expected steps such as 10:5,50 (10% for 5 minutes, then 50% until promote)")
	share, duration, timed := strings.Cut(value, ":")
	percent, err := strconv.ParseFloat(strings.TrimSuffix(share, "%"), 64)
	if inRange := percent > 0 && percent <= 100; err != nil || !inRange {
		return nil, wrong
	}
	step := contract.CanaryStep{Percent: percent}
	if timed {
		minutes, err := strconv.Atoi(duration)
		if err != nil {
			return nil, wrong
		}
		step.Minutes = &minutes
	}
	return step, nil
}
