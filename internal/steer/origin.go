package steer

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Reason is why somebody gives an order. It is one line, and fits into an Origin.
type Reason string

// ParseReason joins the lines of a text, and refuses one that is too long.
func ParseReason(text string) (Reason, error) {
	text = strings.TrimPrefix(strings.ToValidUTF8(text, "\uFFFD"), "\uFEFF")
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if length := utf8.RuneCountInString(text); length > v1alpha1.MaxReason {
		return "", fmt.Errorf("the reason has %d characters, and the most is %d; link to the rest", length, v1alpha1.MaxReason)
	}
	return Reason(text), nil
}

// WhoAmI asks the API server for the user's name.
func WhoAmI(ctx context.Context, c client.Writer) (string, error) {
	review := &authenticationv1.SelfSubjectReview{}
	if err := c.Create(ctx, review); err != nil {
		return "", fmt.Errorf("cannot find out your name: %w", err)
	}
	return review.Status.UserInfo.Username, nil
}

// NewOrigin returns the origin of an order that the user gives now. With an error it
// has no name but can still be used, since an abort must not fail for want of one.
func NewOrigin(ctx context.Context, c client.Writer, reason Reason) (v1alpha1.Origin, error) {
	name, err := WhoAmI(ctx, c)
	return v1alpha1.Origin{By: name, Reason: string(reason), At: new(metav1.NowMicro())}, err
}
