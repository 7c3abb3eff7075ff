package notify

import "strings"

// teamsMessage is what the trigger "When a Teams webhook request is received" takes.
type teamsMessage struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string  `json:"contentType"`
	ContentURL  *string `json:"contentUrl"`
	Content     card    `json:"content"`
}

type card struct {
	Schema  string       `json:"$schema"`
	Type    string       `json:"type"`
	Version string       `json:"version"`
	Body    []cardBlock  `json:"body"`
	Actions []cardAction `json:"actions,omitempty"`
}

type cardBlock struct {
	Type    string    `json:"type"`
	Spacing string    `json:"spacing,omitempty"`
	Inlines []textRun `json:"inlines"`
}

type textRun struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Size     string `json:"size,omitempty"`
	Weight   string `json:"weight,omitempty"`
	Color    string `json:"color,omitempty"`
	FontType string `json:"fontType,omitempty"`
}

type cardAction struct {
	Type  string `json:"type"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

// cardFunctions breaks the two functions that a card runs in any text.
var cardFunctions = strings.NewReplacer("{{DATE", "{ {DATE", "{{TIME", "{ {TIME")

// teams lays a message out in TextRuns, because a TextBlock or a FactSet would read
// Markdown. A mention needs an entity beside its <at> tag, and the card has none.
func (m message) teams() teamsMessage {
	c := card{Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.2"}
	line := func(spacing string, runs ...textRun) {
		for i := range runs {
			runs[i].Type, runs[i].Text = "TextRun", cardFunctions.Replace(runs[i].Text)
		}
		c.Body = append(c.Body, cardBlock{Type: "RichTextBlock", Spacing: spacing, Inlines: runs})
	}
	title := textRun{Text: m.title(), Size: "medium", Weight: "bolder"}
	if m.Warning {
		title.Color = "attention"
	}
	line("", title)
	line("", textRun{Text: oneLine(m.Message, maxMessageBytes)})
	for _, f := range m.facts() {
		line("small", textRun{Text: f.label + ": ", Weight: "bolder"}, textRun{Text: f.value})
	}
	line("", textRun{Text: m.command(), Size: "small", FontType: "monospace"})
	if m.Link != "" {
		c.Actions = []cardAction{{Type: "Action.OpenUrl", Title: linkLabel, URL: m.Link}}
	}
	return teamsMessage{Type: "message", Attachments: []teamsAttachment{{ContentType: "application/vnd.microsoft.card.adaptive", Content: c}}}
}
