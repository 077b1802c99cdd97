package hosted

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"sort"
	"strings"

	"imprint/internal/sandbox/wire"
)

// keyIndex holds a table's sort keys in order, by partition. With it a query
// costs what it returns, as on DynamoDB, where kumo would read the whole table.
//
// It has every key that may exist: kumo keeps the items, and a key is dropped
// when a query finds none there. Only a table whose keys are both strings, and
// whose every write is understood here, has one.
type keyIndex map[string][]string

func (i item) text(name string) (string, bool) {
	var value struct{ S *string }
	if json.Unmarshal(i[name], &value) != nil || value.S == nil {
		return "", false
	}
	return *value.S, true
}

// follow keeps the indexes up with a call, before kumo serves it.
func (d *DynamoDB) follow(operation string, in dynamoInput) {
	switch operation {
	case "CreateTable":
		if !d.backend.forwarded && d.keyNames(in.TableName) == nil {
			d.indexes[in.TableName] = keyIndex{}
		}
	case "PutItem", "UpdateItem":
		d.index(in.action)
	case "TransactWriteItems":
		for _, member := range in.TransactItems {
			for _, a := range member {
				d.index(a)
			}
		}
	case "DeleteTable":
		delete(d.indexes, in.TableName)
	case "BatchWriteItem":
		for table := range in.RequestItems {
			delete(d.indexes, table)
		}
	case "ExecuteStatement", "BatchExecuteStatement", "ExecuteTransaction":
		clear(d.indexes)
	}
}

func (d *DynamoDB) index(a action) {
	index := d.indexes[a.TableName]
	if index == nil {
		return
	}
	if names, key := d.keyNames(a.TableName), d.keyOf(a); len(names) == 2 {
		partition, isText := key.text(names[0])
		if sortKey, ok := key.text(names[1]); ok && isText {
			if at, found := slices.BinarySearch(index[partition], sortKey); !found {
				index[partition] = slices.Insert(index[partition], at, sortKey)
			}
			return
		}
	}
	delete(d.indexes, a.TableName)
}

// keyRange is the keys that a query asks for. Sort keys in order are first
// below it, then within it, and then above it.
type keyRange struct {
	partition    string
	below, above func(sortKey string) bool
}

var keyCondition = regexp.MustCompile(`^(\w+) = (:\w+)(?: AND (.+))?$`)

// sortConditions place a key, given the operands, by the shape of the condition.
var sortConditions = map[string]func(key, a, b string) (below, above bool){
	"":                  func(_, _, _ string) (bool, bool) { return false, false },
	"begins_with(k, :)": func(k, a, _ string) (bool, bool) { return k < a, k > a && !strings.HasPrefix(k, a) },
	"k BETWEEN : AND :": func(k, a, b string) (bool, bool) { return k < a, k > b },
	"k = :":             func(k, a, _ string) (bool, bool) { return k < a, k > a },
	"k < :":             func(k, a, _ string) (bool, bool) { return false, k >= a },
	"k <= :":            func(k, a, _ string) (bool, bool) { return false, k > a },
	"k > :":             func(k, a, _ string) (bool, bool) { return k <= a, false },
	"k >= :":            func(k, a, _ string) (bool, bool) { return k < a, false },
}

// keyRange reads a query's condition, unless it is one that only kumo can answer.
func (d *DynamoDB) keyRange(in dynamoInput) (keys keyRange, ok bool) {
	names, parts := d.keyNames(in.TableName), keyCondition.FindStringSubmatch(in.KeyConditionExpression)
	plain := in.FilterExpression+in.ProjectionExpression+in.Select == ""
	if d.indexes[in.TableName] == nil || len(names) != 2 || parts == nil || parts[1] != names[0] || !plain {
		return keys, false
	}
	keys.partition, ok = in.ExpressionAttributeValues.text(parts[2])
	var operands []string
	shape := placeholder.ReplaceAllStringFunc(parts[3], func(name string) string {
		operand, isText := in.ExpressionAttributeValues.text(name)
		operands, ok = append(operands, operand), ok && isText
		return ":"
	})
	compare, operands := sortConditions[strings.Replace(shape, names[1], "k", 1)], append(operands, "", "")
	keys.below = func(key string) bool { below, _ := compare(key, operands[0], operands[1]); return below }
	keys.above = func(key string) bool { _, above := compare(key, operands[0], operands[1]); return above }
	return keys, ok && compare != nil
}

// span returns the positions in the index of the keys that a query has yet to read.
func (d *DynamoDB) span(in dynamoInput, r keyRange) (from, to int, err error) {
	keys := d.indexes[in.TableName][r.partition]
	from = sort.Search(len(keys), func(i int) bool { return !r.below(keys[i]) })
	to = sort.Search(len(keys), func(i int) bool { return r.above(keys[i]) })
	switch last, resumes := in.ExclusiveStartKey.text(d.keyNames(in.TableName)[1]); {
	case !resumes:
	case r.below(last) || r.above(last):
		return 0, 0, wire.Refuse("ValidationException", "The provided starting key does not match the range key predicate")
	case in.reversed():
		to = sort.SearchStrings(keys, last)
	default:
		from = sort.Search(len(keys), func(i int) bool { return keys[i] > last })
	}
	return from, to, nil
}

// lookUp answers a query from the index.
func (d *DynamoDB) lookUp(in dynamoInput, keys keyRange) (*wire.Reply, error) {
	from, to, err := d.span(in, keys)
	if err != nil {
		return nil, err
	}
	partition := keys.partition
	out := struct {
		Items               []item
		Count, ScannedCount int
		LastEvaluatedKey    item `json:",omitempty"`
	}{Items: []item{}}
	index, names, size := d.indexes[in.TableName], d.keyNames(in.TableName), 0
	for from < to && out.LastEvaluatedKey == nil {
		at := from
		if in.reversed() {
			at = to - 1
		}
		key := item{names[0]: wire.Marshal(map[string]string{"S": partition}), names[1]: wire.Marshal(map[string]string{"S": index[partition][at]})}
		got, err := d.get(in.TableName, key)
		if err != nil {
			return nil, err
		}
		if len(got) == 0 {
			index[partition], to = slices.Delete(index[partition], at, at+1), to-1
			continue
		}
		if in.reversed() {
			to--
		} else {
			from++
		}
		out.Items, size = append(out.Items, got), size+got.size()
		if len(out.Items) == in.Limit || size >= maxPageBytes {
			out.LastEvaluatedKey = key
		}
	}
	out.Count, out.ScannedCount = len(out.Items), len(out.Items)
	return answer(wire.Marshal(out)), nil
}

// get returns nothing for an item that does not exist.
func (d *DynamoDB) get(table string, key item) (item, error) {
	var got struct{ Item item }
	err := d.client().JSON("GetItem", map[string]any{"TableName": table, "Key": key}, &got)
	return got.Item, err
}

func answer(body []byte) *wire.Reply {
	return &wire.Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/x-amz-json-1.0"}}, Body: body}
}
