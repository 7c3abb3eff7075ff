package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
)

func TestTeamsAndBodiesAreRead(t *testing.T) {
	p, _, err := pluginstest.Parser.Parse("web", "", "notifications:\n- teams: {secret: teams}\n- events: [aborted]\n  webhook:\n    url: https://example.com\n    body: |\n      {\"text\": \"{{message}}\"}\n")
	require.NoError(t, err)
	assert.True(t, p.Notifications[0].Teams)
	assert.Equal(t, "teams", p.Notifications[0].Secret)
	assert.Equal(t, "{\"text\": \"{{message}}\"}\n", p.Notifications[1].Body)
	assert.Len(t, p.Notifications[1].On, 1)
}

func TestBadNotifications(t *testing.T) {
	for text, want := range map[string]string{
		`webhook: {url: "https://example.com", body: '{"a": "{{mesage}}"}'}`: "webhook.body: has the unknown placeholder {{mesage}}",
		`webhook: {url: "https://example.com", body: '{"a": {{message}}'}`:   "webhook.body: is not JSON",
		`webhook: {url: "https://example.com", body: {"a": "{{message}}"}}`:  "write body: |",
		`slack: {secret: slack, body: "{}"}`:                                 "unknown field",
		`teams: {url: "https://example.com/invoke?sv=1&sig=abc"}`:            "signature is a credential",
		`teams: {}`: "needs url, or secret",
	} {
		_, _, err := pluginstest.Parser.Parse("web", "", "notifications: [{"+text+"}]")
		assert.ErrorContains(t, err, want, text)
	}
}
