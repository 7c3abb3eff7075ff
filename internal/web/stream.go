package web

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/plimsoll-dev/plimsoll/internal/web/wire"
)

const (
	// heartbeat is the longest time between two updates.
	heartbeat = time.Second
	// gathering is the shortest. With 2,000 rollouts there is always a change.
	gathering = 150 * time.Millisecond
)

// signal wakes one waiter. Made with room for one, it remembers that it was raised but not how often.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// stream writes an update, as a line of JSON, at every change and every heartbeat. fill adds the page's own part, and must
// not wait. wake, which may be nil, asks for an update too.
func (s *Server) stream(w http.ResponseWriter, r *http.Request, wake signal, fill func(*wire.Update)) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	encoder, controller := json.NewEncoder(w), http.NewResponseController(w)
	for {
		update, changed := s.shifts.status()
		fill(&update)
		if encoder.Encode(update) != nil || controller.Flush() != nil {
			return
		}
		rested := time.After(gathering)
		select {
		case <-r.Context().Done():
			return
		case <-wake:
			continue
		case <-changed:
		case <-time.After(heartbeat):
		}
		select {
		case <-wake:
		case <-rested:
		}
	}
}
