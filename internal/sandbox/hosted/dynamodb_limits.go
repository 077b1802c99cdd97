package hosted

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"imprint/internal/sandbox/wire"
)

const (
	maxItemBytes        = 400 << 10
	maxPageBytes        = 1 << 20
	maxTransactionBytes = 4 << 20
)

type item map[string]json.RawMessage

// size counts bytes as DynamoDB does, except that a number counts as its text.
func (i item) size() int {
	n := 0
	for name, value := range i {
		n += len(name) + valueSize(value)
	}
	return n
}

func valueSize(raw json.RawMessage) int {
	var v struct {
		S, N   string
		B      []byte
		SS, NS []string
		BS     [][]byte
		M      item
		L      []json.RawMessage
	}
	_ = json.Unmarshal(raw, &v)
	n := len(v.S) + len(v.N) + len(v.B) + len(strings.Join(append(v.SS, v.NS...), "")) + len(slices.Concat(v.BS...))
	if v.M != nil || v.L != nil {
		n += 3 + v.M.size() + len(v.M) + len(v.L)
	}
	for _, element := range v.L {
		n += valueSize(element)
	}
	return max(n, 1)
}

// checkKey holds a partition key to 2,048 bytes and a sort key to 1,024.
func (d *DynamoDB) checkKey(a action) error {
	key := d.keyOf(a)
	for i, name := range d.keyNames(a.TableName) {
		if limit := 2048 >> i; valueSize(key[name]) > limit {
			return wire.Refuse("ValidationException", "One or more parameter values were invalid: the key %s is over %d bytes", name, limit)
		}
	}
	return nil
}

var placeholder = regexp.MustCompile(`[#:]\w+`)

func (a action) check() error {
	if a.Item.size() > maxItemBytes {
		return wire.Refuse("ValidationException", "Item size has exceeded the maximum allowed size")
	}
	used := placeholder.FindAllString(strings.Join([]string{
		a.ConditionExpression, a.UpdateExpression, a.KeyConditionExpression, a.FilterExpression, a.ProjectionExpression,
	}, " "), -1)
	given := slices.AppendSeq(slices.Collect(maps.Keys(a.ExpressionAttributeNames)), maps.Keys(a.ExpressionAttributeValues))
	for _, name := range given {
		if !slices.Contains(used, name) {
			return wire.Refuse("ValidationException", "Value provided in ExpressionAttributeNames or ExpressionAttributeValues unused in expressions: keys: {%s}", name)
		}
	}
	for _, name := range used {
		if !slices.Contains(given, name) {
			return wire.Refuse("ValidationException", "An expression attribute name or value used in an expression is not defined: %s", name)
		}
	}
	return nil
}
