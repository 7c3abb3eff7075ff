// Package web is the server of `plimsoll dashboard`. It reads and writes with the user's own client, and
// leaves every rule about orders to package steer. The page's source is in ui, and static is built from that.
package web

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/web/wire"
)

//go:embed static
var static embed.FS

// Options say what a Server shows.
type Options struct {
	Client client.WithWatch
	// Context and Server name the cluster.
	Context, Server string
	// Namespace is shown alone if OnlyNamespace is set, or if the user may not list Shifts everywhere.
	Namespace     string
	OnlyNamespace bool
	ReadOnly      bool
	// Explain adds the fix to an error of the client's.
	Explain func(error) error
}

// A Server serves the page to whoever has its token.
type Server struct {
	Options
	token  string
	shifts *shiftWatch
}

// New returns a Server with a token of its own.
func New(options Options) *Server {
	return &Server{Options: options, token: rand.Text(), shifts: newShiftWatch(options)}
}

// Address is the page's address with the token, which is in the fragment so that no request or log has it.
func (s *Server) Address(listener net.Listener) string {
	return "http://" + listener.Addr().String() + "/#token=" + s.token
}

// Serve watches the cluster and answers on listener until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go s.shifts.run(ctx)
	server := &http.Server{Handler: s.handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) handler() http.Handler {
	api := http.NewServeMux()
	api.HandleFunc("GET /api/rollouts", s.streamList)
	api.HandleFunc("GET /api/rollouts/{namespace}/{name}", s.streamRollout)
	api.HandleFunc("GET /api/freeze", s.freezeRights)
	api.Handle("POST /api/rollouts/{namespace}/{name}/orders", orderHandler(s, s.giveOrder))
	api.Handle("POST /api/freeze", orderHandler(s, s.giveFreezeOrder))

	// The page itself is the same for everybody, and says nothing of the cluster.
	page := func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, static, "static/index.html") }
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", page)
	mux.HandleFunc("GET /rollouts/{namespace}/{name}", page)
	mux.Handle("GET /static/{file}", http.FileServerFS(static))
	mux.Handle("/api/", requireOwnPage(s.token, api))
	return requireLoopbackHost(mux)
}

func keyOf(r *http.Request) client.ObjectKey {
	return client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
}

func reply[Body wire.Answer | wire.FreezeRights](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The page may be gone.
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, wire.Answer{Message: message})
}
