package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/record"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/web/wire"
)

const (
	// rereadAfter bounds how late the page learns what the Shift does not show, such as a pod's new error.
	// A viewer may not watch Deployments or pods.
	rereadAfter = 5 * time.Second
	readTimeout = 15 * time.Second
)

// reading is one rollout as it was read from the cluster.
type reading struct {
	steer.View
	causes  []steer.PodCause
	records []v1alpha1.Record
	rights  rights
	// warnings name the parts that could not be read, and err is set if nothing could.
	warnings []string
	err      error
}

func (s *Server) streamRollout(w http.ResponseWriter, r *http.Request) {
	key := keyOf(r)
	var attempt *int64
	if number, err := strconv.ParseInt(r.URL.Query().Get("attempt"), 10, 64); err == nil {
		attempt = &number
	}
	// Reading has a goroutine of its own, so that a slow cluster does not look like a dead server.
	var latest atomic.Pointer[reading]
	wake := make(signal, 1)
	go s.keepReading(r.Context(), key, func(read *reading) {
		latest.Store(read)
		wake.raise()
	})
	var sent *reading
	var sentAt time.Time
	s.stream(w, r, wake, func(update *wire.Update) {
		switch read := latest.Load(); {
		case read == nil || update.Cluster.State != wire.ClusterStateLive:
		case apierrors.IsNotFound(read.err):
			update.Problem = &wire.Problem{Message: fmt.Sprintf("this cluster has no Deployment %q in namespace %q", key.Name, key.Namespace), Missing: true}
		case read.err != nil:
			_, unmanaged := errors.AsType[steer.NotManagedError](read.err)
			update.Problem = &wire.Problem{Message: s.Explain(read.err).Error(), Missing: unmanaged}
		case read != sent || time.Since(sentAt) > heartbeat/2:
			// The same reading is sent again because its words hold ages, but not for every change to another rollout.
			sent, sentAt = read, time.Now()
			update.Rollout = read.page(attempt, sentAt)
		}
	})
}

// keepReading reads a rollout whenever its Shift changes, until ctx ends. It reports nil while the cluster is lost.
func (s *Server) keepReading(ctx context.Context, key client.ObjectKey, report func(*reading)) {
	var (
		seen   *v1alpha1.Shift
		due    time.Time
		rights = s.rememberRights(key)
	)
	for ctx.Err() == nil {
		status, changed := s.shifts.status()
		if shift := s.shifts.all()[key]; status.Cluster.State != wire.ClusterStateLive {
			due = time.Time{}
			report(nil)
		} else if shift != seen || time.Now().After(due) {
			read := s.read(ctx, key, rights)
			report(read)
			// A Shift that is not watched gives no sign of a change.
			watched := status.Session.Namespace == "" || status.Session.Namespace == key.Namespace
			if seen, due = shift, time.Now(); watched && read.err == nil {
				due = due.Add(rereadAfter)
			}
		}
		rested := time.After(gathering)
		select {
		case <-ctx.Done():
		case <-changed:
			<-rested
		case <-time.After(heartbeat):
		}
	}
}

func (s *Server) read(ctx context.Context, key client.ObjectKey, rights func(context.Context) rights) *reading {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	view, err := steer.ReadView(ctx, s.Client, key)
	if err != nil {
		return &reading{err: err}
	}
	read := &reading{View: view, rights: rights(ctx)}
	if read.causes, err = steer.PodCauses(ctx, s.Client, view); err != nil {
		read.warnings = append(read.warnings, "cannot read the pods: "+err.Error())
	}
	if read.records, err = record.Read(ctx, s.Client, view.Deployment, view.Shift); err != nil {
		read.warnings = append(read.warnings, err.Error())
	}
	return read
}
