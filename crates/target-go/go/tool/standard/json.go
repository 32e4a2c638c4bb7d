//testwright:needs encoding/json

package standard

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"
)

type jsonStream struct{ io.Reader }

// jsonLines gives each value as a line of JSON.
func jsonLines(t testing.TB, values ...interface{}) *jsonStream {
	t.Helper()
	lines := new(bytes.Buffer)
	for _, value := range values {
		if err := json.NewEncoder(lines).Encode(value); err != nil {
			t.Fatal(err)
		}
	}
	return &jsonStream{lines}
}
