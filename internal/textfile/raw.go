package textfile

import (
	"encoding/json"
	"unicode/utf8"
)

// RawString is a string that round-trips through JSON even if it is not UTF-8, as file
// names need not be. It is then written as {"base64": "..."}.
type RawString string

type rawBytes struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements json.Marshaler.
func (s RawString) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(s)) {
		return json.Marshal(string(s))
	}
	return json.Marshal(rawBytes{Base64: []byte(s)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *RawString) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(text, (*string)(s)); err == nil {
		return nil
	}
	var raw rawBytes
	err := json.Unmarshal(text, &raw)
	*s = RawString(raw.Base64)
	return err
}
