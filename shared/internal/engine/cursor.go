package engine

import (
	"encoding/base64"
	"encoding/json"

	"imprint/shared/contract"
)

// moreToCome is the warning on an answer that was not asked for in pages.
const moreToCome = "this is only a part of the answer: send the request again with next_cursor as its cursor"

// parseCursor reads a next_cursor. An empty one is the zero position.
func parseCursor[Position comparable](text string) (at Position, err error) {
	var start Position
	data, err := base64.RawURLEncoding.DecodeString(text)
	if text != "" && (err != nil || json.Unmarshal(data, &at) != nil || at == start) {
		return at, contract.Errorf(contract.InvalidRequest, "cursor is not a next_cursor from this action")
	}
	return at, nil
}

// spellCursor returns the next_cursor of a position, or nil for the zero one.
func spellCursor[Position comparable](at Position) *string {
	if at == *new(Position) {
		return nil
	}
	data, _ := json.Marshal(at) // Plain structs always encode.
	return new(base64.RawURLEncoding.EncodeToString(data))
}
