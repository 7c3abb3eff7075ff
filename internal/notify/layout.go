package notify

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// These keep a Teams message within its 28 kB, even if JSON doubles every byte.
const maxMessageBytes, maxFactBytes = 2000, 1000

const linkLabel = "Open the rollout"

// headlines has the events whose own names do not read as words.
var headlines = map[v1alpha1.EventReason]string{
	v1alpha1.EventWaiting: "Waiting for a person", v1alpha1.EventCapped: "Below its set weight", v1alpha1.EventStalled: "Stuck",
	v1alpha1.EventGatesSkipped: "Gates skipped", v1alpha1.EventHoldLost: "Unpaused by somebody",
}

// fact is a line of a message for people. Its value may be anybody's text.
type fact struct{ label, value string }

func (m message) title() string {
	title := fmt.Sprintf("%s: %s/%s", cmp.Or(headlines[m.Event], string(m.Event)), m.Namespace, m.Deployment)
	if m.Cluster != "" {
		title += " in " + m.Cluster
	}
	return title
}

func (m message) facts() (facts []fact) {
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, fact{label, oneLine(value, maxFactBytes)})
		}
	}
	add("Cluster", m.Cluster)
	add("Images", strings.Join(m.Images, ", "))
	add("Replaces", strings.Join(m.StableImages, ", "))
	add("Change", m.ChangeCause)
	if m.Step != "" && m.Step != "-" {
		add("Step", fmt.Sprintf("%s, with %s of the traffic (set to %s)", m.Step, m.ActualWeight, m.SetWeight))
	}
	if m.Who != "" {
		add("Order", fmt.Sprintf("%s by %s", m.Action, m.Who))
	}
	add("Reason", m.Reason)
	if m.Check != "" {
		add("Failed sample", m.Check+": "+m.Sample)
	}
	return facts
}

// command shows the rest of the story.
func (m message) command() string {
	command := fmt.Sprintf("plimsoll history %s -n %s", m.Deployment, m.Namespace)
	if m.Attempt > 0 {
		command += fmt.Sprint(" --attempt ", m.Attempt)
	}
	return command
}

// oneLine keeps text from faking a line of ours or reordering one, and cuts it to at most that many bytes.
func oneLine(text string, most int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most-len("...")], "") + "..."
}
