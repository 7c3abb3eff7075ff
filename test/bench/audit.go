package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
  - {level: None, verbs: [watch]}
  - {level: Metadata, userGroups: [system:masters, system:serviceaccounts]}
`

// ours is the caller of the controller's calls.
const ours = "plimsoll"

// auditLog counts calls as the API server records them, failed ones included.
type auditLog struct {
	path string
	read int64
}

// newAuditLog also returns the flags that make the API server write it, in dir.
func newAuditLog(dir string) (*auditLog, []string, error) {
	log, policy := filepath.Join(dir, "audit.log"), filepath.Join(dir, "audit.yaml")
	flags := []string{"--audit-policy-file=" + policy, "--audit-log-path=" + log, "--audit-log-maxsize=100000"}
	return &auditLog{path: log}, flags, os.WriteFile(policy, []byte(auditPolicy), 0o600)
}

type auditEvent struct {
	Verb      string `json:"verb"`
	UserAgent string `json:"userAgent"`
	User      struct {
		Username string `json:"username"`
	} `json:"user"`
	ObjectRef struct {
		Resource    string `json:"resource"`
		Subresource string `json:"subresource"`
	} `json:"objectRef"`
	ResponseStatus struct {
		Code int `json:"code"`
	} `json:"responseStatus"`
}

// call is a kind of call. Its caller is ours, or one of the controller manager's controllers.
type call struct{ caller, what string }

type calls map[call]float64

// next returns the calls made since it was last called.
func (a *auditLog) next() (calls, error) {
	file, err := os.Open(a.path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	counted := calls{}
	for lines := bufio.NewReader(io.NewSectionReader(file, a.read, 1<<62)); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return counted, nil
		}
		var event auditEvent
		if err := cmp.Or(err, json.Unmarshal(line, &event)); err != nil {
			return nil, err
		}
		a.read += int64(len(line))
		if c := event.call(); c.caller != "" {
			counted[c]++
		}
	}
}

func (e auditEvent) call() (c call) {
	switch {
	case strings.HasPrefix(e.User.Username, "system:serviceaccount:"):
		c.caller = ours
	case strings.HasPrefix(e.UserAgent, "kube-controller-manager/") && e.ObjectRef.Resource != "":
		c.caller = path.Base(e.UserAgent)
	}
	c.what = e.Verb + " " + path.Join(e.ObjectRef.Resource, e.ObjectRef.Subresource)
	if e.ResponseStatus.Code >= 400 {
		c.what += fmt.Sprintf(" (%d)", e.ResponseStatus.Code)
	}
	return c
}

// untilQuiet returns the calls made since the last reading, once none has been made for three seconds.
func (a *auditLog) untilQuiet(ctx context.Context) (calls, error) {
	all, err := a.next()
	if err != nil {
		return nil, err
	}
	return all, wait.PollUntilContextCancel(ctx, 3*time.Second, false, func(context.Context) (bool, error) {
		more, err := a.next()
		for c, count := range more {
			all[c] += count
		}
		return len(more) == 0, err
	})
}

// of counts one caller's calls. It leaves out our events, as the peers' figures do. Kubernetes's own count against its limit.
func (c calls) of(caller string) (total float64) {
	for kind, count := range c {
		if kind.caller == caller && (caller != ours || !strings.Contains(kind.what, " events")) {
			total += count
		}
	}
	return total
}

// print gives each caller's calls per rollout, the busiest first.
func (c calls) print(rollouts float64) {
	parts := map[string][]string{}
	for _, kind := range slices.SortedFunc(maps.Keys(c), func(a, b call) int { return cmp.Compare(c[b], c[a]) }) {
		if each := c[kind] / rollouts; each >= 0.05 {
			parts[kind.caller] = append(parts[kind.caller], fmt.Sprintf("%s %.1f", kind.what, each))
		}
	}
	for _, caller := range slices.SortedFunc(maps.Keys(parts), func(a, b string) int { return cmp.Compare(c.of(b), c.of(a)) }) {
		fmt.Printf("  %s makes %.1f calls a rollout: %s\n", caller, c.of(caller)/rollouts, strings.Join(parts[caller], ", "))
	}
}
