package notify

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/policy/template"
)

// message is the body of a plain webhook. Its fields are a promise to receivers.
type message struct {
	// ID is the same on every retry, so that a receiver can drop repeats.
	ID           string               `json:"id"`
	Time         time.Time            `json:"time"`
	Event        v1alpha1.EventReason `json:"event"`
	Warning      bool                 `json:"warning"`
	Namespace    string               `json:"namespace"`
	Deployment   string               `json:"deployment"`
	Message      string               `json:"message"`
	Phase        v1alpha1.Phase       `json:"phase"`
	Revision     string               `json:"revision"`
	Stable       string               `json:"stable"`
	Step         string               `json:"step"`
	SetWeight    string               `json:"setWeight"`
	ActualWeight string               `json:"actualWeight"`

	Cluster      string   `json:"cluster"`
	Attempt      int64    `json:"attempt"`
	Images       []string `json:"images"`
	StableImages []string `json:"stableImages"`
	ChangeCause  string   `json:"changeCause"`
	// Action is the order or freeze that led to the event. Who is By and Verified in words.
	Action   v1alpha1.ActionKind `json:"action"`
	By       string              `json:"by"`
	Verified bool                `json:"verified"`
	Who      string              `json:"who"`
	Reason   string              `json:"reason"`
	// Check has failed, and Sample is the one that failed it.
	Check  string `json:"check"`
	Sample string `json:"sample"`
	Link   string `json:"link"`
}

func newMessage(key types.NamespacedName, n v1alpha1.Notification, destination int, cluster string) message {
	m := message{
		// Two destinations may be one receiver, which must not take the second for a repeat.
		ID: fmt.Sprintf("%s-%d", n.ID, destination), Time: n.Time.UTC(), Event: n.Event, Warning: n.Warning, Message: n.Message,
		Namespace: key.Namespace, Deployment: key.Name, Phase: n.Phase, Revision: n.Revision, Stable: n.Stable,
		Step: n.Summary.Step, SetWeight: n.Summary.SetWeight, ActualWeight: n.Summary.ActualWeight,
		Cluster: cluster, Attempt: n.Attempt, Images: append([]string{}, n.Images...), StableImages: append([]string{}, n.StableImages...), ChangeCause: n.ChangeCause,
	}
	if a := n.Action; a != nil && a.Kind != v1alpha1.ActionFreezeEnded {
		m.Action, m.By, m.Verified, m.Who, m.Reason = a.Kind, a.By, a.Verified, a.Who(), a.Reason
	}
	if s := n.Sample; s != nil {
		m.Check, m.Sample = s.Check, s.Message
	}
	return m
}

// values gives the fields to a template.
func (m message) values() (values template.Values, err error) {
	text, err := json.Marshal(m)
	if err == nil {
		err = json.Unmarshal(text, &values)
	}
	return values, err
}

// encode returns the body for a receiver. link is the operator's template.
func (m message) encode(to policy.Notification, link string) ([]byte, error) {
	values, err := m.values()
	if err != nil {
		return nil, err
	}
	if m.Link, err = template.Link(link, values); err != nil {
		return nil, fmt.Errorf("the link %w", err)
	}
	switch {
	case to.Slack:
		return marshal(m.slack())
	case to.Teams:
		return marshal(m.teams())
	case to.Body == "":
		return json.Marshal(m)
	}
	values["link"], _ = json.Marshal(m.Link) // A string always marshals.
	body, err := template.Body(to.Body, values)
	if err != nil {
		return nil, fmt.Errorf("its body %w", err)
	}
	return body, nil
}

// marshal leaves < > and & at one byte each, since a chat limits the size of a message.
func marshal(body any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(body)
	return out.Bytes(), err
}
