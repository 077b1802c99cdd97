package hosted

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"imprint/internal/sandbox/wire"
)

const tokenLife = 10 * time.Minute

// token remembers a transaction that succeeded.
type token struct {
	request [sha256.Size]byte
	expires time.Time
}

// transact honours the client's token, without which an SDK's retry after a
// lost reply would fail its own conditions.
func (d *DynamoDB) transact(r *http.Request, body []byte, in dynamoInput) (*wire.Reply, error) {
	actions, err := d.members(in)
	if err != nil {
		return nil, err
	}
	// The SDK writes maps in random order, so the digest is of the decoded request.
	var decoded any
	_ = json.Unmarshal(body, &decoded)
	request := sha256.Sum256(wire.Marshal(decoded))
	if seen, ok := d.tokens[in.ClientRequestToken]; ok && d.now().Before(seen.expires) {
		if seen.request != request {
			return nil, wire.Refuse("IdempotentParameterMismatchException", "The request uses the same client token as a previous, but non-identical request.")
		}
		return answer([]byte("{}")), nil
	}
	reply := wire.Record(d.backend, r, body)
	d.charge(r, reply, 2, in.TransactItems)
	if reply.OK() && in.ClientRequestToken != "" {
		d.tokens[in.ClientRequestToken] = token{request, d.now().Add(tokenLife)}
	}
	if !reply.OK() && !d.backend.forwarded {
		return reply, d.explain(reply, actions)
	}
	return reply, nil
}

// members returns a transaction's actions, in order, if they are within its limits.
func (d *DynamoDB) members(in dynamoInput) ([]action, error) {
	var actions []action
	touched, size := map[string]bool{}, 0
	for _, member := range in.TransactItems {
		for _, a := range member {
			if err := cmp.Or(a.check(), d.checkKey(a)); err != nil {
				return nil, err
			}
			key := d.itemID(a)
			if touched[key] && d.keyNames(a.TableName) != nil {
				return nil, wire.Refuse("ValidationException", "Transaction request cannot include multiple operations on one item")
			}
			touched[key], size, actions = true, size+a.Item.size(), append(actions, a)
		}
	}
	if size > maxTransactionBytes {
		return nil, wire.Refuse("ValidationException", "Transaction request size exceeds the maximum allowed size of 4 MB")
	}
	return actions, nil
}

// Conflict implements sim.Contender. In a transaction, the first action is the
// one that meets another.
func (d *DynamoDB) Conflict(w http.ResponseWriter, r *http.Request) {
	const ongoing, cancelled = "Transaction is ongoing for the item", "TransactionCanceledException"
	var in dynamoInput
	if _ = json.Unmarshal(wire.Body(r), &in); len(in.TransactItems) == 0 {
		wire.JSONError(w, wire.Refuse("TransactionConflictException", ongoing))
		return
	}
	type reason struct {
		Code    string
		Message string `json:",omitempty"`
	}
	reasons := slices.Repeat([]reason{{Code: "None"}}, len(in.TransactItems))
	reasons[0] = reason{"TransactionConflict", ongoing}
	w.Header().Set("X-Amzn-Errortype", cancelled)
	wire.JSON(w, http.StatusBadRequest, struct {
		Type                string `json:"__type"`
		Message             string
		CancellationReasons []reason
	}{cancelled, "Transaction cancelled, please refer cancellation reasons for specific reasons", reasons})
}

// explain completes kumo's cancellation reasons: None for the innocent, and the
// blocking item where it was asked for.
func (d *DynamoDB) explain(reply *wire.Reply, actions []action) error {
	var out struct {
		CancellationReasons []struct {
			Code    string
			Message string `json:",omitempty"`
			Item    item   `json:",omitempty"`
		}
	}
	if _ = json.Unmarshal(reply.Body, &out); len(out.CancellationReasons) != len(actions) || len(actions) == 0 {
		return nil
	}
	for i, a := range actions {
		switch reason := &out.CancellationReasons[i]; {
		case reason.Code == "":
			reason.Code = "None"
		case reason.Code == "ConditionalCheckFailed" && a.ReturnValuesOnConditionCheckFailure == "ALL_OLD":
			if err := d.client().JSON("GetItem", map[string]any{"TableName": a.TableName, "Key": d.keyOf(a)}, reason); err != nil {
				return err
			}
		}
	}
	reply.Body = amend(reply.Body, map[string]any{"CancellationReasons": out.CancellationReasons})
	return nil
}
