package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/plimsoll-dev/plimsoll/internal/analysis"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

// checkAnalysis says now what would otherwise show only in a rollout, by holding or aborting it.
// Of several controllers it reports the one with the fewest findings, since any of them may manage the namespace.
func (c *cluster) checkAnalysis(ctx context.Context, list []providers.Descriptor, controllers []appsv1.Deployment, name string, p *policy.Policy) (fewest []finding) {
	const check = "analysis"
	if len(p.Checks)+len(p.Notifications) == 0 {
		return nil
	}
	values := lang.Example
	values.Namespace, values.Deployment, values.Service = c.namespace, name, cmp.Or(p.Service, name)
	values.CanaryService = p.Routing.CanaryService
	var receivers []analysis.Receiver
	for _, notification := range p.Notifications {
		receivers = append(receivers, analysis.Receiver{Endpoint: notification.Endpoint, SecretNamespace: notification.SecretNamespace})
	}
	for i, controller := range controllers {
		options, err := analysisOptions(&controller, list)
		if err != nil {
			return []finding{skipped(check, err)}
		}
		problems, warnings := analysis.NewSampler(options, c).Review(ctx, values, p.Checks, receivers)
		var findings []finding
		for _, problem := range problems {
			if apierrors.IsForbidden(problem) {
				findings = append(findings, skipped(check, problem))
			} else {
				findings = append(findings, findingf(severityError, check, "%v", problem))
			}
		}
		for _, warning := range warnings {
			findings = append(findings, findingf(severityWarning, check, "%s", warning))
		}
		if len(findings) == 0 {
			return []finding{findingf(severityOK, check, "the controller's flags allow its checks and notifications")}
		}
		if i == 0 || len(findings) < len(fewest) {
			fewest = findings
		}
	}
	return fewest
}

func analysisOptions(controller *appsv1.Deployment, list []providers.Descriptor) (options analysis.Options, err error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	options.BindFlags(flags, list)
	for _, container := range controller.Spec.Template.Spec.Containers {
		args := slices.Concat(container.Command, container.Args)
		if !slices.Contains(args, "controller") {
			continue
		}
		// Neither message quotes the flags, since an address may hold a password.
		if flags.Parse(args) != nil || strings.Contains(options.Allowed.String()+options.Prometheus.Address, "$(") {
			return options, fmt.Errorf("the flags of Deployment %s are wrong, or come from variables", controller.Name)
		}
		return options, nil
	}
	return options, fmt.Errorf("no container of Deployment %s runs plimsoll controller", controller.Name)
}
