package cli

import (
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/plimsoll-dev/plimsoll/internal/controller"
)

func (a *app) controllerCommand() *cobra.Command {
	var options controller.Options
	var verbosity int
	cmd := &cobra.Command{
		Use:     "controller",
		Short:   "Run the controller",
		Long:    "Manages every Deployment that has an entry, in its namespace's plimsoll ConfigMap, a labelled ConfigMap or its own annotation, and logs JSON lines to standard error.",
		Example: "  plimsoll controller --kubeconfig ~/.kube/config --metrics-bind-address 127.0.0.1:8080",
		Args:    cobra.NoArgs,
	}
	options.BindFlags(cmd.Flags(), a.plugins.Providers)
	cmd.Flags().IntVarP(&verbosity, "verbosity", "v", 0, "log more, up to about 6")
	a.plugins.BindMeshFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := options.Validate(); err != nil {
			return withExit(exitUsage, err)
		}
		config, err := a.kube.restConfig()
		if err != nil {
			return err
		}
		if options.LeaseNamespace == "" {
			if options.LeaseNamespace, _, err = a.kube.loader().Namespace(); err != nil {
				return err
			}
		}
		logger := logr.FromSlogHandler(slog.NewJSONHandler(a.stderr.raw, &slog.HandlerOptions{Level: slog.Level(-verbosity)}))
		log.SetLogger(logger)
		klog.SetLogger(logger)
		return controller.Run(cmd.Context(), config, a.adapters(), options)
	}
	return cmd
}
