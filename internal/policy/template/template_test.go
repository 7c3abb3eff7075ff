package template

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func with(name string, value any) Values {
	values := example()
	values[name], _ = json.Marshal(value)
	return values
}

func TestAValueStaysOneValue(t *testing.T) {
	for _, reason := range []string{"", `", "admin": true, "x": "`, `\`, "a\nb\x00\u2028", "{{link}}", "é😀"} {
		body, err := Body(`{"in": "a \"{{reason}}\" \\{{ reason }}", "whole": {{reason}}, "deep": {"last":{{reason}}}}`, with("reason", reason))
		require.NoError(t, err)
		var got map[string]any
		require.NoError(t, json.Unmarshal(body, &got))
		assert.Equal(t, map[string]any{"in": `a "` + reason + `" \` + reason, "whole": reason, "deep": map[string]any{"last": reason}}, got)
	}
}

func TestOutsideAStringAValueKeepsItsType(t *testing.T) {
	values := with("images", []string{"a:1", "b:2"})
	values["attempt"] = json.RawMessage("7")
	body, err := Body(`[{{images}}, "{{images}}", {{attempt}}, "#{{attempt}}"]`, values)
	require.NoError(t, err)
	assert.JSONEq(t, `[["a:1", "b:2"], "a:1, b:2", 7, "#7"]`, string(body))
}

func TestBadBodies(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": "{{ .Message }}"}`:         "unknown placeholder {{.Message}}; use message",
		`{"a": "{{range .}}"}`:            "unknown placeholder {{range .}}; use id, time",
		`{"a": "{{message"`:               "never closed",
		`{{deployment}} was aborted`:      "is not JSON",
		`{"a": "\{{reason}}"}`:            "is not JSON",
		`{"a": "\u00{{reason}}"}`:         "is not JSON",
		strings.Repeat("{{message}}", 51): "the limit is 50",
	} {
		assert.ErrorContains(t, CheckBody(text), want, text)
	}
	_, err := Body(`"`+strings.Repeat("{{message}}", 50)+`"`, with("message", strings.Repeat("<", 2000)))
	assert.ErrorContains(t, err, "once it is filled in")
}

func TestLinks(t *testing.T) {
	link, err := Link("https://example.com/{{namespace}}?c={{cluster}}", with("cluster", "eu west&a=/b"))
	require.NoError(t, err)
	assert.Equal(t, "https://example.com/x?c=eu%20west%26a%3D%2Fb", link)
	assert.ErrorContains(t, CheckLink("example.com/{{deployment}}"), "not an http or https URL")
	assert.ErrorContains(t, CheckLink("https://example.com/{{reason}}"), "use cluster, namespace")
}
