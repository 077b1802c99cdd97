package hosted

import (
	"bytes"
	"encoding/json"
	"net/http"

	"imprint/internal/sandbox/sim"
	"imprint/internal/sandbox/wire"
)

// bytesIn adds up the items in the answer to GetItem, Query, Scan or BatchGetItem.
func bytesIn(reply *wire.Reply) int {
	var out struct {
		Item      item
		Items     []item
		Responses map[string][]item
	}
	_ = json.Unmarshal(reply.Body, &out) // An error has no items.
	for _, items := range out.Responses {
		out.Items = append(out.Items, items...)
	}
	n := out.Item.size()
	for _, i := range out.Items {
		n += i.size()
	}
	return n
}

// charge counts the write units of a call that has been served: rate for each
// KB begun, of the larger of the item before and after. A write that fails its
// condition costs them too.
func (d *DynamoDB) charge(r *http.Request, reply *wire.Reply, rate int, members []map[string]action) {
	if !reply.OK() && !bytes.Contains(reply.Body, []byte("ConditionalCheckFailed")) {
		return
	}
	units := map[string]int{}
	for _, member := range members {
		for verb, a := range member {
			id, names := d.itemID(a), d.keyNames(a.TableName)
			before, after := d.sizes[id], a.Item.size()
			switch verb {
			case "ConditionCheck":
				after = before
			case "Update":
				updated, _ := d.get(a.TableName, a.Key) // The table was there a moment ago.
				after = updated.size()
			}
			if len(names) > 0 {
				partition, _ := d.keyOf(a).text(names[0])
				units[partition] += rate * ((max(before, after, 1) + 1023) / 1024)
			}
			if reply.OK() {
				d.sizes[id] = after
			}
		}
	}
	if usage := sim.UsageOf(r.Context()); usage != nil {
		usage.WriteUnits = units
	}
}
