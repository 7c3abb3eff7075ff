package notify

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/plimsoll-dev/plimsoll/internal/policy/template"
)

// Options is what the operator adds to every notification.
type Options struct {
	Cluster string
	// Link is a URL with placeholders.
	Link string
}

// BindFlags adds the flags.
func (o *Options) BindFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Cluster, "cluster-name", "", "what notifications call this cluster")
	flags.StringVar(&o.Link, "notification-link", "", "the `URL` that notifications link to; it may hold {{cluster}}, {{namespace}}, {{deployment}}, {{attempt}} and {{revision}}")
}

// Validate names the first flag that cannot work.
func (o *Options) Validate() error {
	if len(o.Cluster) > 200 || strings.ContainsFunc(o.Cluster, unicode.IsControl) {
		return errors.New("--cluster-name must be one line of up to 200 bytes")
	}
	if o.Link == "" {
		return nil
	}
	if err := template.CheckLink(o.Link); err != nil {
		return fmt.Errorf("--notification-link %w", err)
	}
	if o.Cluster == "" && strings.Contains(strings.ReplaceAll(o.Link, " ", ""), "{{cluster}}") {
		return errors.New("--notification-link has {{cluster}}, so give --cluster-name too")
	}
	return nil
}
