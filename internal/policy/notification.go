package policy

import (
	"slices"
	"strings"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy/template"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
	"github.com/plimsoll-dev/plimsoll/providers/kit"
	"github.com/plimsoll-dev/plimsoll/providers/kit/outbound"
)

// Notification is somewhere to report events.
type Notification struct {
	// Slack and Teams send those services' own forms, and Body fills in a template. With none it is plain JSON.
	Slack bool   `json:"slack,omitempty"`
	Teams bool   `json:"teams,omitempty"`
	Body  string `json:"body,omitempty"`
	outbound.Endpoint
	// On lists the events to send.
	On []v1alpha1.EventReason `json:"on"`
	// SecretNamespace is the cluster layer's, if that names the Secret. Otherwise it is empty, for the Deployment's.
	SecretNamespace string `json:"secretNamespace,omitempty"`
	// Required means that the cluster requires it.
	Required bool `json:"required,omitempty"`
}

var eventReasons = map[string]v1alpha1.EventReason{
	"started": v1alpha1.EventStarted, "waiting": v1alpha1.EventWaiting, "capped": v1alpha1.EventCapped,
	"aborted": v1alpha1.EventAborted, "promoted": v1alpha1.EventPromoted, "gatesSkipped": v1alpha1.EventGatesSkipped,
	"superseded": v1alpha1.EventSuperseded, "stuck": v1alpha1.EventStalled, "holdLost": v1alpha1.EventHoldLost, "released": v1alpha1.EventReleased,
	"frozen": v1alpha1.EventFrozen, "unfrozen": v1alpha1.EventUnfrozen,
}

var event = form.Convert(form.OneOf("started", "waiting", "capped", "aborted", "promoted", "gatesSkipped", "released", "frozen", "unfrozen", "superseded", "stuck", "holdLost"),
	func(_ form.Value, word string) v1alpha1.EventReason { return eventReasons[word] })

var receiverFields = form.Table[Notification]{
	form.Define("url", fixedAddress, func(n *Notification) *string { return &n.Address }, "Where to post.").Unset("the Secret's `url` key"),
	kit.Secret(func(n *Notification) *string { return &n.Secret }),
}

func needAddress(v form.Value, n Notification) { kit.NeedAddress(v, n.Endpoint) }

var receiver = form.Checked(form.Object("receiver", "Give `url`, `secret` or both.", receiverFields), needAddress)

var webhook = form.Checked(form.Object("webhook", "Give `url`, `secret` or both.", slices.Concat(receiverFields, form.Table[Notification]{
	form.Define("body", webhookBody, func(n *Notification) *string { return &n.Body },
		"JSON with [placeholders](notifications.md#a-body-of-your-own).").Unset("every field"),
})), needAddress)

var webhookBody = form.Form[string]{Shape: form.Text.Shape, Read: func(v form.Value) string {
	if v.Kind == yamltree.Map || v.Kind == yamltree.List {
		v.Fail("must be text; write body: | and put the JSON on the lines beneath it")
		return ""
	}
	return form.Verified(template.CheckBody).Read(v)
}}

var fixedAddress = form.Form[string]{Shape: kit.Address.Shape, Read: func(v form.Value) string {
	if strings.Contains(v.String(), "{{") {
		v.Fail("cannot hold placeholders; write the address out")
		return ""
	}
	return kit.Address.Read(v)
}}

var notification = form.Convert(form.Object("notification", "", form.Table[Notification]{
	form.Define("slack", receiver, itself[Notification], "A Slack incoming webhook.").AsChoice(),
	form.Define("teams", receiver, itself[Notification], "A Microsoft Teams workflow that a webhook request starts.").AsChoice(),
	form.Define("webhook", webhook, itself[Notification], "Any server that takes JSON.").AsChoice(),
	form.Define("events", form.Set(event, form.MaxListed), func(n *Notification) *[]v1alpha1.EventReason { return &n.On },
		"Which [events](notifications.md#events) to report.").Unset("all but `superseded`, `stuck` and `holdLost`"),
}), func(v form.Value, n Notification) Notification {
	n.Slack, n.Teams = v.Field("slack").Given(), v.Field("teams").Given()
	if events := v.Field("events"); !events.Given() {
		n.On = []v1alpha1.EventReason{
			v1alpha1.EventStarted, v1alpha1.EventWaiting, v1alpha1.EventCapped, v1alpha1.EventAborted, v1alpha1.EventPromoted, v1alpha1.EventGatesSkipped,
			v1alpha1.EventReleased, v1alpha1.EventFrozen, v1alpha1.EventUnfrozen,
		}
	} else if len(n.On) == 0 {
		events.Fail("is empty, so nothing would be sent; list some events or leave the field out")
	}
	const exposed = "anyone who reads ConfigMaps can see it; move it to a Secret's url key"
	switch chat := v.Field("slack").Or(v.Field("teams")); {
	case n.Teams && strings.Contains(n.Address, "sig="):
		chat.Fail("this URL's signature is a credential, and " + exposed)
	case chat.Given() && n.Address != "":
		chat.Warn("if this URL is a credential, " + exposed)
	}
	return n
})
