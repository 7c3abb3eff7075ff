package outbound

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

// credentials is what a Secret adds to an endpoint.
type credentials struct {
	name, url     string
	authorization string
	tls           *tls.Config
}

// provesIdentity is false for a Secret that only says which authority to trust.
func (c credentials) provesIdentity() bool {
	return c.authorization != "" || c.tls != nil && len(c.tls.Certificates) > 0
}

// WithSecretsOf returns a Gate that reads Secrets from the namespace of the cluster's layer, for a
// call that this layer defines. With no namespace it reads the caller's.
func (g Gate) WithSecretsOf(namespace string) Gate {
	g.secrets = namespace
	return g
}

func (g Gate) readSecret(ctx context.Context, caller, name string) (credentials, error) {
	data, err := g.labelledData(ctx, caller, name)
	if err != nil {
		return credentials{}, err
	}
	found, problem := parseSecret(data)
	if problem == "" && found == (credentials{}) {
		problem = "has none of the keys token, username, password, ca.crt, tls.crt, tls.key and url"
	}
	if problem != "" {
		return credentials{}, failure("Secret %s %s", name, problem)
	}
	found.name = name
	return found, nil
}

// labelledData returns a Secret's keys, if its owner lets policies use it.
func (g Gate) labelledData(ctx context.Context, caller, name string) (map[string][]byte, error) {
	var secret corev1.Secret
	key := client.ObjectKey{Namespace: cmp.Or(g.secrets, caller), Name: name}
	err := g.cluster.Get(ctx, key, &secret)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, &Error{Message: fmt.Sprintf("cannot read Secret %s: %v", key.Name, err), Temporary: true, cause: err}
	}
	// One message for both, so that a policy's author cannot learn which Secrets exist.
	if secret.Labels[AllowLabel] != "true" {
		return nil, Refusal("namespace %s has no Secret %s labelled %s=true; create or label it", key.Namespace, key.Name, AllowLabel)
	}
	if g.secrets != "" && lang.HasPlaceholderInHost(strings.TrimSpace(textOf(secret.Data["url"]))) {
		return nil, Refusal("the url in the cluster's Secret %s has a placeholder in its host, so a namespace could have the credentials sent to itself; write the host out", key)
	}
	return secret.Data, nil
}

// textOf leaves out the byte-order mark and the last newline that a value made from a file often has.
func textOf(value []byte) string {
	return strings.Trim(strings.TrimPrefix(string(value), "\ufeff"), "\r\n")
}

func parseSecret(data map[string][]byte) (found credentials, problem string) {
	text := func(key string) string { return textOf(data[key]) }
	found.url = strings.TrimSpace(text("url"))
	switch token, user := strings.TrimSpace(text("token")), text("username"); {
	case token != "" && user != "":
		return found, "has both token and username; keep one"
	case strings.ContainsFunc(token, unicode.IsControl):
		return found, "has a token of several lines; put it on one"
	case token != "":
		found.authorization = "Bearer " + token
	case user != "":
		found.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+text("password")))
	case text("password") != "":
		return found, "has a password but no username; add one, or name the key token"
	}

	authority, certificate, key := text("ca.crt"), text("tls.crt"), text("tls.key")
	if authority+certificate+key != "" {
		found.tls = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	if authority != "" {
		found.tls.RootCAs = x509.NewCertPool()
		if !found.tls.RootCAs.AppendCertsFromPEM([]byte(authority)) {
			return found, "has no PEM certificate in ca.crt"
		}
	}
	if certificate+key != "" {
		pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
		if err != nil {
			return found, "needs a matching PEM certificate and key in tls.crt and tls.key"
		}
		found.tls.Certificates = []tls.Certificate{pair}
	}
	return found, ""
}
