package controller

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/plimsoll-dev/plimsoll/internal/analysis"
	"github.com/plimsoll-dev/plimsoll/internal/notify"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// Options is what the operator decides.
type Options struct {
	MetricsAddress string
	ProbeAddress   string
	PprofAddress   string
	// Namespaces is empty for all of them.
	Namespaces []string
	Shard      string
	Workers    int
	// ClusterFreezes is false for a controller that may read nothing outside its namespaces.
	ClusterFreezes bool
	Policies       workload.PolicySources

	LeaderElect    bool
	LeaseNamespace string
	LeaseDuration  time.Duration

	Analysis analysis.Options
	Notify   notify.Options
}

// BindFlags adds the controller's flags, and those of its providers.
func (o *Options) BindFlags(flags *pflag.FlagSet, list []providers.Descriptor) {
	flags.StringVar(&o.MetricsAddress, "metrics-bind-address", ":8080", "where to serve /metrics; 0 for nowhere")
	flags.StringVar(&o.ProbeAddress, "health-probe-bind-address", ":8081", "where to serve /healthz and /readyz; 0 for nowhere")
	flags.StringVar(&o.PprofAddress, "pprof-bind-address", "0", "where to serve Go's profiles; 0 for nowhere")
	flags.StringSliceVar(&o.Namespaces, "namespaces", nil, "manage only these namespaces (default: all)")
	flags.StringVar(&o.Shard, "shard", "", "manage the namespaces labelled "+ShardLabel+"=NAME; \""+DefaultShard+"\" also takes those with no label")
	flags.BoolVar(&o.ClusterFreezes, "cluster-freezes", true, "obey ClusterFreezes, which takes a ClusterRole even with --namespaces")
	flags.IntVar(&o.Workers, "workers", 8, "how many Deployments to work on at once")
	flags.BoolVar(&o.LeaderElect, "leader-elect", false, "act only while holding a Lease, so that replicas can stand by")
	flags.StringVar(&o.LeaseNamespace, "leader-election-namespace", "", "namespace of the Leases (default: the pod's, or the context's)")
	flags.DurationVar(&o.LeaseDuration, "leader-elect-lease-duration", 15*time.Second, "how long a standby waits for a silent leader, which stops writing after two thirds of it")
	o.Policies.BindFlags(flags)
	o.Analysis.BindFlags(flags, list)
	o.Notify.BindFlags(flags)
}

// Validate names the first flag that cannot work.
func (o *Options) Validate() error {
	if err := o.Notify.Validate(); err != nil {
		return err
	}
	switch {
	case o.Workers < 1:
		return errors.New("--workers must be at least 1")
	case o.LeaseDuration < 3*time.Second:
		return errors.New("--leader-elect-lease-duration must be at least 3s")
	case o.Shard == "":
		return nil
	case !o.LeaderElect:
		return errors.New("--shard needs --leader-elect: shards tell by their Leases which of them are running")
	}
	if problems := validation.IsDNS1123Label(o.Shard); len(problems) > 0 {
		return fmt.Errorf("--shard %q: %s", o.Shard, strings.Join(problems, "; "))
	}
	return nil
}

// renewDeadline is for how long the leader goes on without a renewal.
func (o *Options) renewDeadline() time.Duration { return o.LeaseDuration * 2 / 3 }
