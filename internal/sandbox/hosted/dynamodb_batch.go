package hosted

import (
	"encoding/json"
	"slices"

	"imprint/internal/sandbox/wire"
)

const (
	maxBatchKeys  = 100
	maxBatchBytes = 16 << 20
)

// batchGet leaves keys unprocessed past 16 MB, or 1 MB of one partition, which
// kumo never does. DynamoDB promises no order, so the items come last first.
func (d *DynamoDB) batchGet(in dynamoInput) (*wire.Reply, error) {
	out := struct {
		Responses       map[string][]item
		UnprocessedKeys map[string]json.RawMessage
	}{map[string][]item{}, map[string]json.RawMessage{}}
	asked, byPartition, total := map[string]bool{}, map[string]int{}, 0
	for table, request := range in.RequestItems {
		var batch struct{ Keys []item }
		if json.Unmarshal(request, &batch) != nil || len(batch.Keys) == 0 {
			return nil, wire.Refuse("ValidationException", "Keys must have at least one member")
		}
		if d.keyNames(table) == nil {
			return nil, wire.Refuse("ResourceNotFoundException", "Requested resource not found")
		}
		var left []item
		out.Responses[table] = []item{}
		for _, key := range batch.Keys {
			id, partition := d.itemID(action{TableName: table, Key: key}), table+string(key[d.keyNames(table)[0]])
			if asked[id] {
				return nil, wire.Refuse("ValidationException", "Provided list of item keys contains duplicates")
			}
			if asked[id] = true; total >= maxBatchBytes || byPartition[partition] >= maxPageBytes {
				left = append(left, key)
				continue
			}
			var got struct{ Item item }
			single := amend(request, map[string]any{"TableName": table, "Key": key, "Keys": nil})
			if err := d.client().JSON("GetItem", json.RawMessage(single), &got); err != nil {
				return nil, err
			}
			if size := got.Item.size(); size > 0 {
				out.Responses[table] = append(out.Responses[table], got.Item)
				total, byPartition[partition] = total+size, byPartition[partition]+size
			}
		}
		if slices.Reverse(out.Responses[table]); left != nil {
			out.UnprocessedKeys[table] = amend(request, map[string]any{"Keys": left})
		}
	}
	if len(asked) == 0 || len(asked) > maxBatchKeys {
		return nil, wire.Refuse("ValidationException", "BatchGetItem takes from 1 to %d keys", maxBatchKeys)
	}
	return answer(wire.Marshal(out)), nil
}
