package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

// connection finds the cluster the way kubectl does.
type connection struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

// cluster is a connection in use. Its client has no cache.
type cluster struct {
	client.WithWatch
	namespace string
}

func (c *connection) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVarP(&c.overrides.Context.Namespace, "namespace", "n", "", "namespace (default: the context's)")
	flags.StringVar(&c.overrides.CurrentContext, "context", "", "kubeconfig context to use")
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "path of the kubeconfig file")
	flags.StringVar(&c.overrides.AuthInfo.Impersonate, "as", "", "user to impersonate")
	cobra.CheckErr(root.RegisterFlagCompletionFunc("namespace", c.completeNamespaces))
	cobra.CheckErr(root.RegisterFlagCompletionFunc("context", c.completeContexts))
}

func (c *connection) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &c.overrides)
}

// restConfig falls back to the pod's service account when there is no kubeconfig.
func (c *connection) restConfig() (*rest.Config, error) {
	config, err := c.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; set KUBECONFIG or pass --kubeconfig")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	config.UserAgent = "plimsoll/" + currentVersion().Version
	// The API server's own priority and fairness limits us.
	config.QPS = -1
	return config, nil
}

func (a *app) connect() (*cluster, error) { return a.kube.open(a.stderr) }

func (c *connection) open(warnings *printer) (*cluster, error) {
	config, err := c.restConfig()
	if err != nil {
		return nil, err
	}
	config.WarningHandler = rest.NoWarnings{}
	if warnings != nil {
		config.WarningHandler = rest.NewWarningWriter(warnings.raw, rest.WarningWriterOptions{Deduplicate: true})
	}
	namespace, _, err := c.loader().Namespace()
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	// The admission policy lets only this field manager unpause a held Deployment.
	direct, err := client.NewWithWatch(config, client.Options{Scheme: scheme, FieldOwner: "plimsoll"})
	if err != nil {
		return nil, err
	}
	return &cluster{WithWatch: direct, namespace: namespace}, nil
}

// explain adds the fix to errors that any command can meet.
func explain(err error) error {
	if noKind, ok := errors.AsType[*meta.NoKindMatchError](err); ok && noKind.GroupKind.Group == v1alpha1.GroupVersion.Group {
		return fmt.Errorf("this cluster has no %s CRD; install Plimsoll, or check --context", noKind.GroupKind.Kind)
	}
	if unreachable, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%w; check that %s can be reached", err, hostOf(unreachable.URL))
	}
	return err
}

func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		return parsed.Host
	}
	return "the server"
}

// completeObjects offers the names in a list, and nothing if the cluster is slow or refuses.
func (c *connection) completeObjects(ctx context.Context, list client.ObjectList, prefix string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var names []string
	if kube, err := c.open(nil); err == nil && kube.List(ctx, list, client.InNamespace(kube.namespace)) == nil {
		items, _ := meta.ExtractList(list)
		for _, item := range items {
			if name := item.(client.Object).GetName(); strings.HasPrefix(name, prefix) {
				names = append(names, name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeNames completes a command's one argument.
func (c *connection) completeNames(list client.ObjectList) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return c.completeObjects(cmd.Context(), list, prefix)
	}
}

func (c *connection) completeNamespaces(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return c.completeObjects(cmd.Context(), &corev1.NamespaceList{}, prefix)
}

func (c *connection) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := c.loader().RawConfig()
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

// in returns the same connection in another namespace.
func (c *cluster) in(namespace string) *cluster { return &cluster{c.WithWatch, namespace} }

func (c *cluster) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: c.namespace, Name: name}
}

func (c *cluster) deployment(ctx context.Context, name string) (*appsv1.Deployment, error) {
	return steer.ReadDeployment(ctx, c, c.key(name))
}

func (c *cluster) readState(ctx context.Context, name string) (steer.State, error) {
	return steer.Read(ctx, c, c.key(name))
}

func (c *cluster) view(ctx context.Context, name string) (steer.View, error) {
	return steer.ReadView(ctx, c, c.key(name))
}

// editDeployment writes a change only to the Deployment as edit saw it, and starts again after a conflict.
func (c *cluster) editDeployment(ctx context.Context, name string, edit func(*appsv1.Deployment) error, options ...client.PatchOption) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		before, err := c.deployment(ctx, name)
		if err != nil {
			return err
		}
		after := before.DeepCopy()
		if err := edit(after); err != nil || equality.Semantic.DeepEqual(before, after) {
			return err
		}
		return c.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), options...)
	})
}
