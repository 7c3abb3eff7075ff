package notify

import (
	"fmt"
	"strings"
)

// maxSlackHeader is Block Kit's limit.
const maxSlackHeader = 150

type slackMessage struct {
	// Text is for a phone's notification, and for servers that take Slack's form but not its blocks.
	Text        string       `json:"text"`
	Markdown    bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type     string         `json:"type"`
	Text     *slackElement  `json:"text,omitempty"`
	Elements []slackElement `json:"elements,omitempty"`
}

type slackElement struct {
	Type     string         `json:"type"`
	Text     string         `json:"text,omitempty"`
	URL      string         `json:"url,omitempty"`
	Emoji    *bool          `json:"emoji,omitempty"`
	Style    slackStyle     `json:"style,omitzero"`
	Elements []slackElement `json:"elements,omitempty"`
}

type slackStyle struct {
	Bold bool `json:"bold,omitempty"`
	Code bool `json:"code,omitempty"`
}

// slackText keeps <!channel> and <url|label> from being acted on.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slack lays a message out in rich text. There a mention, a link and a style are
// each an element or a field of its own, so nothing in a text element can make one.
func (m message) slack() slackMessage {
	richText := func(elements ...slackElement) slackBlock {
		return slackBlock{Type: "rich_text", Elements: []slackElement{{Type: "rich_text_section", Elements: elements}}}
	}
	text := oneLine(m.Message, maxMessageBytes)
	blocks := []slackBlock{{Type: "header", Text: &slackElement{Type: "plain_text", Text: oneLine(m.title(), maxSlackHeader), Emoji: new(false)}}}
	if text != "" {
		blocks = append(blocks, richText(slackElement{Type: "text", Text: text}))
	}
	var lines []slackElement
	for _, f := range m.facts() {
		lines = append(lines, slackElement{Type: "text", Text: f.label + ": ", Style: slackStyle{Bold: true}}, slackElement{Type: "text", Text: f.value + "\n"})
	}
	if m.Link != "" {
		// A button would need an app that answers its clicks.
		lines = append(lines, slackElement{Type: "link", Text: linkLabel, URL: m.Link}, slackElement{Type: "text", Text: "\n"})
	}
	lines = append(lines, slackElement{Type: "text", Text: m.command(), Style: slackStyle{Code: true}})
	return slackMessage{Text: slackText.Replace(fmt.Sprintf("%s: %s", m.title(), text)), Blocks: append(blocks, richText(lines...))}
}
