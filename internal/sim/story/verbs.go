package story

import (
	"fmt"
	"slices"
	"strings"
)

// Verb is the first word of an action.
type Verb string

// The verbs; forms says what each means.
const (
	Apply        Verb = "apply"
	Scale        Verb = "scale"
	Promote      Verb = "promote"
	Abort        Verb = "abort"
	Retry        Verb = "retry"
	Pause        Verb = "pause"
	Resume       Verb = "resume"
	Undo         Verb = "undo"
	Freeze       Verb = "freeze"
	FreezeFor    Verb = "freeze-for"
	Unfreeze     Verb = "unfreeze"
	LetThrough   Verb = "let-through"
	FreezeReads  Verb = "freeze-reads"
	Restart      Verb = "restart"
	Annotate     Verb = "annotate"
	ConfigMap    Verb = "configmap"
	Hold         Verb = "hold"
	Admit        Verb = "admit"
	Release      Verb = "release"
	Break        Verb = "break"
	Recover      Verb = "recover"
	Evict        Verb = "evict"
	Churn        Verb = "churn"
	Start        Verb = "start"
	Spread       Verb = "spread"
	Checks       Verb = "checks"
	ConfirmLag   Verb = "confirm-lag"
	ProxyLag     Verb = "proxy-lag"
	RegisterLag  Verb = "register-lag"
	Overwrite    Verb = "overwrite-route"
	NewBackends  Verb = "new-backends"
	Unpause      Verb = "unpause"
	Replace      Verb = "replace"
	DeleteShift  Verb = "delete-shift"
	DeleteSet    Verb = "delete-replicaset"
	OrphanSet    Verb = "orphan-replicaset"
	Recreate     Verb = "recreate"
	Restore      Verb = "restore"
	SetsLate     Verb = "replicaset-controller-late"
	KubeLate     Verb = "deployment-controller-late"
	RouteWrites  Verb = "route-writes"
	RouteReads   Verb = "route-reads"
	Refuse       Verb = "refuse"
	HandBack     Verb = "hand-back"
	Autoscale    Verb = "autoscale"
	Load         Verb = "load"
	Select       Verb = "select"
	TakeOn       Verb = "take-on"
	Entry        Verb = "entry"
	Cluster      Verb = "cluster"
	Service      Verb = "service"
	Edit         Verb = "edit"
	Kill         Verb = "kill"
	FailWrite    Verb = "fail-write"
	StaleReads   Verb = "stale-reads"
	Wait         Verb = "wait"
	Until        Verb = "until"
	Still        Verb = "still"
	UntilWaiting Verb = "until-waiting"
	UntilPhase   Verb = "until-phase"
	UntilRest    Verb = "until-rest"
	Says         Verb = "says"
	Created      Verb = "created"
	Finish       Verb = "finish"
)

type operand int

const (
	image operand = iota
	count
	span
	choice
	text
)

type form struct {
	verb     Verb
	operands []operand
	// choices may include "", which makes the word optional.
	choices []string
	meaning string
	// fault marks what users may ask of `plimsoll simulate`.
	fault bool
}

var forms = []form{
	{Apply, []operand{image}, nil, "change the pod template", true},
	{Scale, []operand{count}, nil, "change spec.replicas", true},
	{Promote, []operand{choice}, []string{"", "--full"}, "open the current gate, or all", true},
	{Abort, []operand{choice}, []string{"", "--force"}, "abort the rollout", true},
	{Retry, nil, nil, "retry an aborted revision", true},
	{Pause, nil, nil, "pause by order", true},
	{Resume, nil, nil, "lift that pause", true},
	{Undo, []operand{image, choice}, []string{"", "--full"}, "go back to a revision, with its steps or none", true},
	{Freeze, nil, nil, "freeze until unfreeze", true},
	{FreezeFor, []operand{span}, nil, "freeze for that long", true},
	{Unfreeze, nil, nil, "lift the freeze", true},
	{LetThrough, nil, nil, "let the current revision through the freeze", true},
	{FreezeReads, []operand{choice}, []string{"failing", "working"}, "whether the freezes can be read", false},
	{Restart, nil, nil, "replace every pod", true},
	{Hold, []operand{image}, nil, "new pods do not become ready", true},
	{Admit, []operand{image, count}, nil, "let that many held pods become ready", true},
	{Release, []operand{image}, nil, "end a hold", true},
	{Break, []operand{image, count}, nil, "ready pods become unready", true},
	{Recover, []operand{image}, nil, "broken pods become ready again", true},
	{Evict, []operand{image, count}, nil, "pods are deleted, and replaced", true},
	{Churn, []operand{image}, nil, "from now on one pod is always being replaced", true},
	{Checks, []operand{choice}, []string{"pass", "fail", "few-requests", "no-data", "error", "lost"}, "what analysis samples show from now on", true},
	{ConfirmLag, []operand{span}, nil, "how long ALB takes to confirm a route", true},
	{ProxyLag, []operand{span}, nil, "how long proxies take to obey a confirmed route, at most drainSeconds", true},
	{RegisterLag, []operand{span}, nil, "how long a ready pod takes to become a healthy ALB target", true},
	{Overwrite, nil, nil, "something else resets the route", true},
	{Unpause, nil, nil, "kubectl rollout resume", true},
	{Replace, nil, nil, "kubectl replace", true},
	{DeleteShift, nil, nil, "the Shift is deleted", true},
	{DeleteSet, []operand{image}, nil, "a ReplicaSet is deleted", true},
	{Kill, []operand{count, choice, span}, []string{"before", "after"}, "the controller dies at its Nth next write, for that long", true},
	{FailWrite, []operand{count, choice}, []string{"refused", "unanswered"}, "its Nth next write fails", true},
	{StaleReads, []operand{span}, nil, "its cache stands still for that long", true},
	{Start, []operand{span}, nil, "how long a pod takes to become ready", false},
	{Spread, []operand{span}, nil, "how much longer the slowest pods take", false},
	{Annotate, nil, nil, "change only Reloader's annotation on the pod template", false},
	{ConfigMap, []operand{image, choice}, []string{"present", "deleted", "unreadable"}, "that image's pods need a ConfigMap of their own, which is so", false},
	{NewBackends, []operand{choice}, []string{"refused", "allowed"}, "whether the meshes can make a backend", false},
	{OrphanSet, []operand{image}, nil, "a ReplicaSet is deleted, and its pods live on", false},
	{Recreate, []operand{choice, image}, []string{"cascade", "orphan"}, "the Deployment is deleted, and created with that image", false},
	{Restore, []operand{text}, nil, "the namespace comes back with new UIDs, and with any of: owners, status, route, replicasets, late-replicasets, very-late-replicasets", false},
	{SetsLate, []operand{span}, nil, "the ReplicaSet controller does nothing for that long", false},
	{KubeLate, []operand{span}, nil, "the Deployment controller does nothing for that long", false},
	{RouteWrites, []operand{choice}, []string{"refused", "rules-refused", "allowed"}, "whether the meshes take a route, or only its weights", false},
	{RouteReads, []operand{choice}, []string{"failing", "working"}, "whether the routes can be read", false},
	{Refuse, []operand{choice, span}, []string{"routes", "replicasets", "deployments", "records"}, "the API server refuses those writes for that long", false},
	{HandBack, []operand{choice}, []string{"", "--keep=stable", "withdrawn"}, "give a release order, or withdraw it", false},
	{Autoscale, []operand{count}, nil, "an autoscaler runs, and each pod uses that percentage of its memory target", false},
	{Load, []operand{count}, nil, "the autoscaler sees CPU load for that many pods", false},
	{Select, []operand{image}, nil, "apply the Service with a selector that only that image's pods fit, or all", false},
	{TakeOn, nil, nil, "add the ConfigMap entry", false},
	{Entry, []operand{choice}, []string{"removed", "missing", "invalid", "restored"}, "what becomes of the ConfigMap entry", false},
	{Edit, []operand{text}, nil, "set a field of the entry, as in `edit mesh: smi`; `edit mesh:` removes it", false},
	{Cluster, []operand{text}, nil, "set the cluster's layer, on one line", false},
	{Service, []operand{choice}, []string{"none", "created"}, "whether a Service selects the pods; none only before take-on", false},
	{Wait, []operand{span}, nil, "let time pass", false},
	{Until, []operand{text}, nil, "wait for pods and weights to read so", false},
	{Still, []operand{span, text}, nil, "pods and weights read so for that long", false},
	{UntilWaiting, []operand{text}, nil, "wait for the status to give that reason", false},
	{UntilPhase, []operand{text}, nil, "wait for that phase", false},
	{UntilRest, nil, nil, "wait until nothing is running, draining or warm", false},
	{Says, []operand{text}, nil, "the status holds that text", false},
	{Created, []operand{image, count}, nil, "that many pods have been created in all", false},
	{Finish, nil, nil, "open every gate, and demand that the rollout ends", false},
}

func formOf(verb Verb) form {
	if i := slices.IndexFunc(forms, func(f form) bool { return f.verb == verb }); i >= 0 {
		return forms[i]
	}
	return form{}
}

func (f form) usage() string {
	words := []string{string(f.verb)}
	for _, operand := range f.operands {
		word := [...]string{"IMAGE", "N", "DURATION", strings.Join(f.choices, "|"), "TEXT"}[operand]
		if optional, found := strings.CutPrefix(word, "|"); found {
			word = "[" + optional + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// Faults describes, one a line, the actions that ParseFault accepts.
func Faults() string {
	var out strings.Builder
	for _, f := range forms {
		if f.fault {
			fmt.Fprintf(&out, "  %-33s %s\n", f.usage(), f.meaning)
		}
	}
	return out.String()
}
