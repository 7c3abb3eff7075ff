// Package wire is the JSON that passes between the dashboard's server and its page.
// `make generate` writes the page's TypeScript types from it. Weights are percentages, and steps count from 1.
package wire

import "time"

// Update is one line of a stream. One is sent every second at least, so silence means that the server is gone.
type Update struct {
	Session Session `json:"session"`
	Cluster Cluster `json:"cluster"`
	// List or Rollout is set when it has changed.
	List    *ListChange `json:"list,omitempty"`
	Rollout *Rollout    `json:"rollout,omitempty"`
	// Problem says why the rollout cannot be read.
	Problem *Problem `json:"problem,omitempty"`
}

// Session says whose view of which cluster this is.
type Session struct {
	Context string `json:"context"`
	Server  string `json:"server"`
	User    string `json:"user"`
	// Namespace is empty if all are watched.
	Namespace string `json:"namespace"`
	ReadOnly  bool   `json:"readOnly"`
}

// Cluster is the state of the connection to the API server.
type Cluster struct {
	State ClusterState `json:"state"`
	Error string       `json:"error,omitempty"`
	// Heard is when a cluster that is lost last answered, if it ever did.
	Heard *time.Time `json:"heard,omitempty"`
}

// ClusterState says whether what is shown is current.
type ClusterState string

// The states.
const (
	ClusterStateConnecting ClusterState = "connecting"
	ClusterStateLive       ClusterState = "live"
	ClusterStateLost       ClusterState = "lost"
)

// Problem is a failure to read a rollout.
type Problem struct {
	Message string `json:"message"`
	// Missing means that there is no such rollout.
	Missing bool `json:"missing"`
}

// ListChange brings the page's list up to date.
type ListChange struct {
	// Whole means that Rows replaces the list.
	Whole bool  `json:"whole"`
	Rows  []Row `json:"rows,omitempty"`
	// Removed holds keys.
	Removed []string `json:"removed,omitempty"`
}

// Group is a part of the list.
type Group string

// The groups.
const (
	GroupAttention Group = "attention"
	GroupWaiting   Group = "waiting"
	GroupRunning   Group = "running"
	GroupFrozen    Group = "frozen"
	GroupRest      Group = "rest"
)

// Row sums one rollout up.
type Row struct {
	// Key is namespace/name.
	Key       string `json:"key"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Group     Group  `json:"group"`
	// State is the phase, or a word that says more.
	State    string     `json:"state"`
	Message  string     `json:"message,omitempty"`
	Since    *time.Time `json:"since,omitempty"`
	Revision string     `json:"revision"`
	// Images is known only while an attempt is being recorded.
	Images []string `json:"images,omitempty"`
	// Progress is set while an attempt runs, and after an abort.
	Progress *Progress `json:"progress,omitempty"`
	Freezes  []Freeze  `json:"freezes,omitempty"`
}

// Progress is how far an attempt has come.
type Progress struct {
	Step    int     `json:"step"`
	Steps   int     `json:"steps"`
	Set     float64 `json:"set"`
	Actual  float64 `json:"actual"`
	Aborted bool    `json:"aborted,omitempty"`
	// Cap says why Actual is below Set.
	Cap string `json:"cap,omitempty"`
}

// Freeze is a freeze in force.
type Freeze struct {
	// Namespace is empty for the cluster's.
	Namespace string     `json:"namespace"`
	Who       string     `json:"who"`
	Reason    string     `json:"reason"`
	Until     *time.Time `json:"until,omitempty"`
	// LetThrough says who let this rollout through, and why.
	LetThrough string `json:"letThrough,omitempty"`
	// EndWith is the command that ends a freeze which an unfreeze leaves in force.
	EndWith string `json:"endWith,omitempty"`
}
