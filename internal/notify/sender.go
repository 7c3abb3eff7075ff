package notify

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
	"github.com/plimsoll-dev/plimsoll/providers/kit/outbound"
)

const (
	maxTries = 7
	callTime = 10 * time.Second
	maxPause = time.Minute
)

// sender delivers one notification, with pauses that double between tries.
type sender struct {
	gate       outbound.Gate
	link       string
	firstPause time.Duration
}

func (s sender) deliver(ctx context.Context, to outbound.Endpoint, d delivery) error {
	body, err := d.message.encode(d.to, s.link)
	if err != nil {
		return err
	}
	for try, pause := 1, s.firstPause; ; try, pause = try+1, pause*2 {
		retryAfter, err := s.post(ctx, to, d, body)
		var call *outbound.Error
		if try == maxTries || !errors.As(err, &call) || !call.Temporary {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(min(max(pause, retryAfter), maxPause)):
		}
	}
}

func (s sender) post(ctx context.Context, to outbound.Endpoint, d delivery, body []byte) (retryAfter time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	server, err := s.gate.Open(ctx, to, lang.Values{Namespace: d.message.Namespace, Deployment: d.message.Deployment})
	if err != nil {
		return 0, err
	}
	answer, err := server.Call(ctx, http.MethodPost, http.Header{"Content-Type": {"application/json"}}, body)
	if err != nil || answer.OK() {
		return 0, err
	}
	seconds, _ := strconv.ParseUint(answer.Header.Get("Retry-After"), 10, 16) // Absent or a date: our own pause serves.
	return time.Duration(seconds) * time.Second, &outbound.Error{
		Message: server.Name() + " answered " + outbound.Status(answer.Code),
		Temporary: answer.Code >= http.StatusInternalServerError ||
			answer.Code == http.StatusTooManyRequests || answer.Code == http.StatusRequestTimeout,
	}
}
