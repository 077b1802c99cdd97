package hosted

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"imprint/internal/sandbox/sim"
	"imprint/internal/sandbox/wire"
)

// DynamoDB adds the limits, idempotency tokens and paging rules that its backends lack.
type DynamoDB struct {
	wire.Failures
	backend Backend
	now     func() time.Time

	// mu serves one call at a time, which makes a correction atomic with the
	// call it corrects.
	mu      *sync.Mutex
	keys    map[string][]string // by table: the partition key, then any sort key
	tokens  map[string]token
	indexes map[string]keyIndex
	// sizes has the size of each item as last written, by itemID.
	sizes map[string]int
}

// forwarding is the lock of every front that forwards. moto undoes a failed
// transaction by restoring a copy of all its tables, other sandboxes' too.
var forwarding sync.Mutex

// NewDynamoDB returns the front.
func NewDynamoDB(backend Backend, now func() time.Time) *DynamoDB {
	mu := &sync.Mutex{}
	if backend.forwarded {
		mu = &forwarding
	}
	return &DynamoDB{
		Failures: jsonFailures, backend: backend, now: now, mu: mu,
		keys: map[string][]string{}, tokens: map[string]token{}, indexes: map[string]keyIndex{}, sizes: map[string]int{},
	}
}

// action is what a single-item call, a query and a transaction's member have in common.
type action struct {
	TableName                           string
	Item, Key                           item
	ConditionExpression                 string
	UpdateExpression                    string
	KeyConditionExpression              string
	FilterExpression                    string
	ProjectionExpression                string
	ExpressionAttributeNames            map[string]string
	ExpressionAttributeValues           item
	ReturnValuesOnConditionCheckFailure string
}

type dynamoInput struct {
	action
	IndexName          string
	ExclusiveStartKey  item
	ScanIndexForward   *bool
	Select             string
	Limit              int
	ClientRequestToken string
	// TransactItems are each keyed by Put, Update, Delete, ConditionCheck or Get.
	TransactItems []map[string]action
	RequestItems  map[string]json.RawMessage
}

func (in dynamoInput) reversed() bool { return in.ScanIndexForward != nil && !*in.ScanIndexForward }

// Describe implements sim.Service.
func (d *DynamoDB) Describe(r *http.Request, body []byte) sim.Call {
	var in dynamoInput
	_ = json.Unmarshal(body, &in)
	call := wire.Describe("dynamodb", wire.Target(r))
	var needs []sim.Permission
	need := func(operation, table string) {
		if p := (sim.Permission{Action: "dynamodb:" + operation, Resource: wire.ARN("dynamodb", "table/"+table)}); !slices.Contains(needs, p) {
			needs = append(needs, p)
		}
	}
	if in.IndexName != "" {
		need(call.Operation, in.TableName+"/index/"+in.IndexName)
	} else if in.TableName != "" {
		need(call.Operation, in.TableName)
	}
	for table := range in.RequestItems {
		need(call.Operation, table)
	}
	for _, member := range in.TransactItems {
		for verb, a := range member {
			need(verb+"Item", a.TableName)
		}
	}
	if needs != nil {
		call.Needs = needs
	}
	return call
}

func (d *DynamoDB) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := wire.Body(r)
	var in dynamoInput
	if err := json.Unmarshal(body, &in); err != nil {
		wire.JSONError(w, wire.Refuse("SerializationException", "%v", err))
		return
	}
	reply, err := d.serve(r, body, in)
	if err != nil {
		wire.JSONError(w, wire.AsError(err))
		return
	}
	if usage := sim.UsageOf(r.Context()); usage != nil && !wire.Describe("", wire.Target(r)).Write {
		usage.BytesRead = bytesIn(reply)
	}
	reply.Send(w)
}

func (d *DynamoDB) serve(r *http.Request, body []byte, in dynamoInput) (*wire.Reply, error) {
	if err := in.check(); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.follow(wire.Target(r), in)
	switch operation := wire.Target(r); {
	case operation == "TransactWriteItems":
		return d.transact(r, body, in)
	case operation == "PutItem", operation == "UpdateItem", operation == "DeleteItem":
		if err := d.checkKey(in.action); err != nil {
			return nil, err
		}
		reply := wire.Record(d.backend, r, body)
		d.charge(r, reply, 1, []map[string]action{{strings.TrimSuffix(operation, "Item"): in.action}})
		return reply, nil
	case operation == "BatchGetItem" && !d.backend.forwarded:
		return d.batchGet(in)
	case operation == "Query" && !d.backend.forwarded && in.IndexName == "":
		if keys, ok := d.keyRange(in); ok {
			return d.lookUp(in, keys)
		}
		return d.query(r, body, in), nil
	case strings.Contains(operation, "Item"), operation == "Query", operation == "Scan":
		return wire.Record(d.backend, r, body), nil
	}
	delete(d.keys, in.TableName)
	return d.backend.translated(r, body), nil
}

func (d *DynamoDB) client() wire.Client { return wire.Client{Handler: d.backend, Service: "dynamodb"} }

// keyNames returns nothing for a table that does not exist.
func (d *DynamoDB) keyNames(table string) []string {
	if d.keys[table] == nil {
		var out struct {
			Table struct {
				KeySchema []struct{ AttributeName string }
			}
		}
		_ = d.client().JSON("DescribeTable", map[string]string{"TableName": table}, &out)
		for _, key := range out.Table.KeySchema {
			d.keys[table] = append(d.keys[table], key.AttributeName)
		}
	}
	return d.keys[table]
}

func (d *DynamoDB) keyOf(a action) item {
	if a.Key != nil {
		return a.Key
	}
	key := item{}
	for _, name := range d.keyNames(a.TableName) {
		key[name] = a.Item[name]
	}
	return key
}

// itemID tells the item of an action from any other.
func (d *DynamoDB) itemID(a action) string { return a.TableName + string(wire.Marshal(d.keyOf(a))) }

// amend returns a JSON object with some members replaced. A nil value removes one.
func amend(object []byte, changes map[string]any) []byte {
	var members map[string]json.RawMessage
	if json.Unmarshal(object, &members) != nil || members == nil {
		return object
	}
	for name, value := range changes {
		if members[name] = wire.Marshal(value); value == nil {
			delete(members, name)
		}
	}
	return wire.Marshal(members)
}
