package gateway

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

var accountPattern = regexp.MustCompile(`^\d{12}$`)

// PolicyMeaning is the Meaning of a resource policy. It undoes what IAM and API
// Gateway change when they store one: the order of lists, lists of one, the
// type of a condition's value, and the short forms of ARNs.
func PolicyMeaning(value string, home Home, api string) string {
	return normalise(value, func(key string, leaf any) any {
		text, ok := leaf.(string)
		if !ok {
			return encode(leaf)
		}
		text = home.Expand(text)
		if path, short := strings.CutPrefix(text, "execute-api:/"); short && strings.HasSuffix(key, "Resource") {
			return executeARN(home, api) + "/" + path
		}
		if key == "AWS" && accountPattern.MatchString(text) {
			return "arn:" + home.Partition() + ":iam::" + text + ":root"
		}
		return text
	})
}

// CORSMeaning is the Meaning of a CORS configuration, in which order, the case
// of a header's name and fields at their default do not count.
func CORSMeaning(value string, _ Home, _ string) string {
	var fields map[string]any
	if json.Unmarshal([]byte(value), &fields) != nil {
		return value
	}
	for key, field := range fields {
		switch text := encode(field); {
		case slices.Contains([]string{"null", "false", "0", "[]"}, text):
			delete(fields, key)
		case strings.HasSuffix(key, "Headers"):
			fields[key] = sortedSet(json.RawMessage(strings.ToLower(text)))
		default:
			fields[key] = sortedSet(json.RawMessage(text))
		}
	}
	if len(fields) == 0 {
		return ""
	}
	return encode(fields)
}

// sortedSet sorts a list of strings, and leaves anything else as it is.
func sortedSet(value json.RawMessage) json.RawMessage {
	var list []string
	if json.Unmarshal(value, &list) != nil {
		return value
	}
	slices.Sort(list)
	return json.RawMessage(encode(slices.Compact(list)))
}

// normalise rewrites each leaf of a JSON text, sorts its lists, and unwraps
// those of one item. Text that is not an object stays as it is.
func normalise(value string, rewrite func(key string, leaf any) any) string {
	var walk func(key string, node any) any
	walk = func(key string, node any) any {
		switch node := node.(type) {
		case map[string]any:
			for name, child := range node {
				node[name] = walk(name, child)
			}
			return node
		case []any:
			for i, item := range node {
				node[i] = walk(key, item)
			}
			slices.SortFunc(node, func(a, b any) int { return strings.Compare(encode(a), encode(b)) })
			if node = slices.CompactFunc(node, func(a, b any) bool { return encode(a) == encode(b) }); len(node) == 1 {
				return node[0]
			}
			return node
		}
		return rewrite(key, node)
	}
	var root map[string]any
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil {
		return value
	}
	return encode(walk("", root))
}
