package notify

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/policy/template"
)

const hostile = `<!channel> <at>all</at> *b* [a](https://example.com) & {{DATE(2030-01-01T00:00:00Z)}} "q"`

// aborted has text in every field that a user writes.
func aborted(name, text string) message {
	who := v1alpha1.Attribution{Origin: v1alpha1.Origin{By: text, Reason: text}}
	return newMessage(types.NamespacedName{Namespace: "shop", Name: name}, v1alpha1.Notification{
		Event: v1alpha1.EventAborted, Warning: true, Message: text, Attempt: 7, Images: []string{text}, StableImages: []string{text}, ChangeCause: text,
		Action: &v1alpha1.Action{Kind: "abort", Attribution: who}, Sample: &v1alpha1.SampleRecord{Check: "errors", Sample: v1alpha1.Sample{Message: text}},
	}, 0, "eu-1")
}

func encoded(t *testing.T, m message, to policy.Notification) string {
	t.Helper()
	body, err := m.encode(to, "https://example.com/{{deployment}}?attempt={{attempt}}")
	require.NoError(t, err)
	return string(body)
}

// texts gathers the text of every element in a body, under the element's type.
func texts(t *testing.T, body string) map[string][]string {
	found := map[string][]string{}
	var walk func(node any)
	walk = func(node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				walk(item)
			}
		case map[string]any:
			if text, ok := node["text"].(string); ok {
				kind, _ := node["type"].(string)
				found[kind] = append(found[kind], text)
			}
			for _, key := range slices.Sorted(maps.Keys(node)) {
				walk(node[key])
			}
		}
	}
	var document any
	require.NoError(t, json.Unmarshal([]byte(body), &document))
	walk(document)
	return found
}

func TestSlackShowsUsersTextAsItIs(t *testing.T) {
	body := encoded(t, aborted("web", hostile), policy.Notification{Slack: true})
	found := texts(t, body)
	assert.ElementsMatch(t, []string{"", "plain_text", "text", "link"}, slices.Collect(maps.Keys(found)), "nothing is mrkdwn")
	assert.Equal(t, []string{"Aborted: shop/web in eu-1"}, found["plain_text"])
	assert.Equal(t, strings.ReplaceAll("#Cluster: eu-1\nImages: #\nReplaces: #\nChange: #\nOrder: abort by # (claimed)\nReason: #\nFailed sample: errors: #\n"+
		"\nplimsoll history web -n shop --attempt 7", "#", hostile), strings.Join(found["text"], ""))
	assert.Contains(t, body, `"url":"https://example.com/web?attempt=7"`)
	assert.Contains(t, body, `"mrkdwn":false`)
	assert.Contains(t, found[""][0], "&lt;!channel&gt;")
}

func TestTeamsShowsUsersTextAsItIs(t *testing.T) {
	body := encoded(t, aborted("web", hostile), policy.Notification{Teams: true})
	found := texts(t, body)
	assert.Equal(t, []string{"TextRun"}, slices.Collect(maps.Keys(found)), "no other element is free of Markdown")
	assert.Contains(t, found["TextRun"], "errors: "+strings.Replace(hostile, "{{", "{ {", 1))
	for _, absent := range []string{"{{DATE", "entities", "FactSet"} {
		assert.NotContains(t, body, absent)
	}
	assert.Contains(t, body, `{"type":"message","attachments":[{"contentType":"application/vnd.microsoft.card.adaptive","contentUrl":null,"content":{`)
	assert.Contains(t, body, `{"type":"Action.OpenUrl","title":"Open the rollout","url":"https://example.com/web?attempt=7"}`)
}

func TestAReasonCannotFakeALine(t *testing.T) {
	assert.Contains(t, aborted("web", "x\nOrder: abort by root").facts(), fact{"Reason", "x Order: abort by root"})
}

func TestMessagesStayWithinTheChatsLimits(t *testing.T) {
	for _, unit := range []string{`"`, "<", "\x01", "語", "\u2028", `{{DATE"`} {
		m := aborted(strings.Repeat("w", 253), strings.Repeat(unit, 5000))
		assert.Less(t, len(encoded(t, m, policy.Notification{Teams: true})), 28_000, unit)
		found := texts(t, encoded(t, m, policy.Notification{Slack: true}))
		assert.LessOrEqual(t, utf8.RuneCountInString(found["plain_text"][0]), 150)
		for _, text := range found["text"] {
			assert.True(t, text != "" && len(text) <= 3000 && !strings.ContainsRune(text, utf8.RuneError), unit)
		}
	}
}

func TestABodyOfOnesOwnHasEveryField(t *testing.T) {
	m := aborted("web", hostile)
	values, err := m.values()
	require.NoError(t, err)
	require.ElementsMatch(t, template.Fields, slices.Collect(maps.Keys(values)))

	body := encoded(t, m, policy.Notification{Body: `{"text": "{{who}} at {{link}}", "n": {{attempt}}}`})
	assert.Equal(t, []string{hostile + " (claimed) at https://example.com/web?attempt=7"}, texts(t, body)[""])
	assert.Contains(t, body, `"n": 7`)
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]Options{
		"--cluster-name must be one line":       {Cluster: "a\nb"},
		"--notification-link is not an http":    {Link: "grafana/{{deployment}}"},
		"so give --cluster-name too":            {Link: "https://{{cluster}}.example.com"},
		"--notification-link has the unknown p": {Link: "https://example.com/{{name}}"},
	} {
		assert.ErrorContains(t, options.Validate(), want)
	}
}
