package policy

import (
	"bytes"
	"reflect"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// requirements is the field required.
type requirements struct {
	checks        []string
	notifications []Notification
}

var requiredChecks = form.Set(form.Label, MaxChecks)

var requirementsForm = form.Either(
	form.Convert(requiredChecks, func(_ form.Value, names []string) requirements { return requirements{checks: names} }),
	form.Object("requirements", "", form.Table[requirements]{
		form.Define("checks", requiredChecks, func(r *requirements) *[]string { return &r.checks },
			"Names from the cluster's own `checks`. Each must pass before any revision is promoted.").Unset("none"),
		form.Define("notifications", form.List(notification, form.MaxListed), func(r *requirements) *[]Notification { return &r.notifications },
			"Sent for every Deployment, beside its own.").Unset("none"),
	}))

// Cluster is the cluster's layer, read by itself. It never changes. A nil Cluster is a cluster with no such layer.
type Cluster struct {
	text Text
	root *yamltree.Node
	// err is why it cannot be used: an Unknown or a Problems.
	err error

	// What it requires, and its own progress deadline.
	checks        []providers.Check
	notifications []Notification
	deadline      time.Duration

	// What its Secrets serve: all that its defaults and its profiles define.
	ownChecks        []providers.Check
	ownServers       []server
	ownNotifications []Notification
}

// CheckCluster finds the faults that the cluster's layer has by itself. Its error is a Problems.
func (p *Parser) CheckCluster(t Text) error { return p.readCluster(t).err }

// ClusterOf returns the cluster's layer. It is read once for all the Deployments that share it.
func (p *Parser) ClusterOf(l Layers) *Cluster {
	switch last := p.lastCluster.Load(); {
	case l.ClusterUnknown != "":
		return &Cluster{text: l.Cluster, err: Unknown(l.ClusterUnknown)}
	case !l.Cluster.Given():
		return nil
	case last != nil && last.text == l.Cluster:
		return last
	}
	c := p.readCluster(l.Cluster)
	p.lastCluster.Store(c)
	return c
}

func (p *Parser) readCluster(t Text) *Cluster {
	r := &report{parser: p, entry: ClusterKey}
	root := r.parse(ClusterKey, t.Text)
	c := &Cluster{text: t, root: root.Node}
	for _, stage := range []func(form.Value){r.checkAlone, c.readRequired, c.readOwn} {
		if !r.failed() {
			stage(root)
		}
	}
	if r.failed() {
		return &Cluster{text: t, err: Problems(inOrder(r.problems))}
	}
	return c
}

// readAlone reads some of the cluster's own layers, with no field passed over for another's sake.
func (c *Cluster) readAlone(layers ...form.Value) *draft {
	d := &draft{Policy: Default(), report: layers[0].Report.(*report), cluster: c, layers: layers, written: map[string]form.Value{}}
	for _, f := range d.report.parser.fields {
		if d.layers.sets(f.Name) {
			d.written[f.Name] = d.layers.field(f.Name)
			f.Read(d, d.written[f.Name])
		}
	}
	d.mergeChecks()
	return d
}

func (c *Cluster) readRequired(root form.Value) {
	d := c.readAlone(root)
	if d.report.failed() {
		return
	}
	d.link(d.written[requiredField], d.required.checks)
	// Whether there is one is for each policy to say.
	d.Routing.CanaryService = "any"
	d.checkPlaceholders()
	c.checks, c.notifications, c.deadline = d.Checks, c.withSecrets(d.required.notifications), d.ProgressDeadline
	for i := range c.checks {
		c.checks[i].Required = true
	}
	for i := range c.notifications {
		c.notifications[i].Required = true
	}
}

func (c *Cluster) readOwn(root form.Value) {
	withProfile(stack{root}, form.Value{})
	drafts, profiles := []*draft{c.readAlone(root)}, root.Field(profilesField)
	for _, pair := range profiles.Fields() {
		drafts = append(drafts, c.readAlone(root, profiles.Child(pair)))
	}
	for _, d := range drafts {
		for _, check := range d.checks {
			c.ownChecks = append(c.ownChecks, check.Value.Check)
		}
		c.ownServers, c.ownNotifications = append(c.ownServers, d.servers...), append(c.ownNotifications, c.withSecrets(d.Notifications)...)
	}
}

func (c *Cluster) fault() error {
	if c == nil {
		return nil
	}
	return c.err
}

// layer returns the cluster's defaults, for a report on some entry.
func (c *Cluster) layer(r *report) form.Value {
	if c == nil {
		return form.Value{}
	}
	return form.Value{Node: c.root, At: form.Place{Key: ClusterKey, Line: c.root.Line}, Report: r}
}

func inCluster(v form.Value) bool { return v.At.Key == ClusterKey }

// namespace is where its Secrets are. A file may give none, and then nothing will read them.
func (c *Cluster) namespace() string {
	if c == nil {
		return ""
	}
	return c.text.ConfigMap.Namespace
}

func (c *Cluster) withSecrets(notifications []Notification) []Notification {
	for i, n := range notifications {
		if n.Secret != "" {
			notifications[i].SecretNamespace = c.namespace()
		}
	}
	return notifications
}

func (c *Cluster) requires(check string) bool {
	return c != nil && slices.ContainsFunc(c.checks, func(required providers.Check) bool { return required.Name == check })
}

// redefinedBy is true of the cluster's own profiles too, since another layer chooses among them.
func (c *Cluster) redefinedBy(check form.Named[writtenCheck]) bool {
	return c.requires(check.Name) && (!inCluster(check.Value.at) || profileOf(check.Value.at) != "")
}

// Impose returns a policy that was kept from earlier, with what the cluster requires now on top of it.
// If the cluster's layer cannot be used, what it last required stays.
func (c *Cluster) Impose(kept *Policy, noService bool) *Policy {
	p := *kept
	p.Checks, p.Notifications = slices.Clone(p.Checks), c.Vouch(p.Notifications)
	for i, check := range p.Checks {
		if check.SecretNamespace != "" && !c.ownsCheck(check) {
			p.Checks[i].SecretNamespace = ""
		}
	}
	if c.fault() == nil {
		c.addRequired(&p)
	}
	p.Worker = p.Worker.given(&p, noService)
	return &p
}

func (c *Cluster) addRequired(p *Policy) {
	var now Cluster
	if c != nil {
		now = *c
	}
	others := slices.DeleteFunc(p.Checks, func(check providers.Check) bool { return c.requires(check.Name) })
	for i := range others {
		others[i].Required = false
	}
	p.Checks = slices.Concat(now.checks, others)
	p.Notifications = slices.Concat(slices.DeleteFunc(p.Notifications, func(n Notification) bool { return n.Required }), now.notifications)
	p.RequiredDeadline = 0
	if slices.ContainsFunc(now.checks, func(check providers.Check) bool { return check.OnNoData == providers.PassOnNoData }) {
		p.RequiredDeadline = now.deadline
	}
}

// Vouch returns stored notifications, of which only those that the cluster's layer still has keep its Secret.
// A status is in the Deployment's namespace, so it proves nothing about another's.
func (c *Cluster) Vouch(stored []Notification) []Notification {
	stored = slices.Clone(stored)
	for i, n := range stored {
		same := func(own Notification) bool {
			own.On = n.On
			return reflect.DeepEqual(own, n)
		}
		if n.SecretNamespace != c.namespace() || c != nil && c.err == nil && !slices.ContainsFunc(slices.Concat(c.notifications, c.ownNotifications), same) {
			stored[i].SecretNamespace = ""
		}
	}
	return stored
}

// ownsCheck reports whether a stored check asks what the cluster's layer asks, of the server that it names.
func (c *Cluster) ownsCheck(stored providers.Check) bool {
	if stored.SecretNamespace != c.namespace() || c.err != nil {
		return stored.SecretNamespace == c.namespace()
	}
	ownServer := slices.ContainsFunc(c.ownServers, func(s server) bool { return s.provider == stored.Provider && bytes.Equal(s.options, stored.Options) })
	// successRate needs no entry under checks.
	return slices.ContainsFunc(append([]providers.Check{{Builtin: providers.SuccessRate}}, c.ownChecks...), func(own providers.Check) bool {
		return own.Builtin == stored.Builtin && own.Query == stored.Query && own.BadQuery == stored.BadQuery && own.RequestsQuery == stored.RequestsQuery &&
			(own.Options == nil && ownServer || own.Provider == stored.Provider && bytes.Equal(own.Options, stored.Options))
	})
}

// placeSecret decides whose Secret a check has, by where its options are written.
func (d *draft) placeSecret(c *writtenCheck, options form.Value) {
	switch {
	case !inCluster(options) || len(c.Secrets()) == 0:
	case inCluster(c.at):
		c.SecretNamespace = d.cluster.namespace()
		c.guardArgs()
	default:
		c.at.Fail("would ask the cluster's %s, whose Secret serves only the cluster's own checks; "+
			"use one of those, name a server of your own, or write `%[1]s: null` in the policy for the controller's", c.Provider)
	}
}

// addClusters gives a draft what the cluster requires, and the cluster's notifications their Secrets.
func (d *draft) addClusters() {
	if inCluster(d.written["notifications"]) {
		d.Notifications = d.cluster.withSecrets(d.Notifications)
	}
	d.cluster.addRequired(&d.Policy)
}
