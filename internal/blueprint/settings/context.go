package settings

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// FromContext reads and checks the settings in a CDK context. It refuses a
// key that may be a mistyped setting, since ignoring one could leave an
// allow-list open.
func FromContext(context map[string]any) (Values, error) {
	values := Values{}
	for _, key := range slices.Sorted(maps.Keys(context)) {
		i := slices.IndexFunc(All, func(s *Setting) bool { return s.ContextKey() == key })
		if i < 0 && belongsToCDK(key) {
			continue
		}
		if i < 0 {
			return nil, fmt.Errorf("context key %.100q is not a setting: expected %s", key, contextKeys())
		}
		values[All[i]] = text(context[key])
		if err := All[i].Check(values[All[i]]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// belongsToCDK goes by shape: the CDK's keys have a colon, an at sign or a
// hyphen, and do not start like ours.
func belongsToCDK(key string) bool {
	return strings.ContainsAny(key, ":@-") && !likeOurs.MatchString(key)
}

var likeOurs = regexp.MustCompile(`^(?i)(imprint|allow|keep|prune|log|memory|key-arn|existing)`)

// text spells a value from cdk.json, or from -c, as a parameter would be.
func text(value any) string {
	switch value := value.(type) {
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		entries := make([]string, len(value))
		for i, entry := range value {
			entries[i] = text(entry)
		}
		return strings.Join(entries, ",")
	case string:
		return strings.ReplaceAll(value, ", ", ",")
	}
	return fmt.Sprint(value)
}

func contextKeys() string {
	keys := make([]string, len(All))
	for i, s := range All {
		keys[i] = s.ContextKey()
	}
	return strings.Join(keys, ", ")
}
