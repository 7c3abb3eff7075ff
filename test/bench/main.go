// Command bench measures the real controller on the testbed: many rollouts at once, against
// as many rolling updates, and how soon a new template, an abort or a lost pod has its effect.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/kubelet"
	"github.com/plimsoll-dev/plimsoll/test/testbed/process"
)

type settings struct {
	deployments, unrelated, rounds, kubeQPS int
	rest, limit, behind                     time.Duration
	native                                  bool
	profile                                 string
}

func main() {
	var s settings
	flag.IntVar(&s.deployments, "deployments", 200, "two-replica Deployments to roll out at once")
	flag.IntVar(&s.unrelated, "unrelated", 10_000, "ReplicaSets that have nothing to do with them, and as many pods, Services and ConfigMaps")
	flag.IntVar(&s.rounds, "rounds", 1, "how many times to roll them all out")
	flag.IntVar(&s.kubeQPS, "kube-qps", 20, "API calls a second for each of Kubernetes's own controllers; 20 is their default")
	flag.DurationVar(&s.rest, "rest", time.Minute, "how long to rest after each round")
	flag.DurationVar(&s.limit, "limit", time.Hour, "give up after this long")
	flag.BoolVar(&s.native, "native", true, "first roll them all out as Kubernetes's own rolling updates")
	flag.DurationVar(&s.behind, "behind", 0, "in place of the rounds, time reactions with every rollout under way and the ReplicaSet controller this far behind")
	flag.StringVar(&s.profile, "pprof", "0", "loopback address for the controller's profiles")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	ctx, cancel := context.WithTimeout(ctx, s.limit)
	err := run(ctx, s)
	cancel()
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// bench is a cluster with all that is to be rolled out in it.
type bench struct {
	settings
	*harness.Harness
	audit *auditLog
	// all are rolled out at once, and singles one at a time.
	all, singles *deployments
	probe        *probe
	others       unrelated
}

func run(ctx context.Context, s settings) (err error) {
	scratch, err := process.NewScratch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()
	b := &bench{settings: s}
	options := testbed.Options{CRDs: []testbed.CRDSet{testbed.SMI}}
	if b.audit, options.APIServerFlags, err = newAuditLog(scratch.Dir); err != nil {
		return err
	}
	cluster, err := testbed.Start(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if b.Harness, err = harness.New(ctx, cluster, harness.Options{WithoutController: true, Kubelet: kubelet.Options{StartDelay: 200 * time.Millisecond}}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Close()) }()

	fmt.Printf("%d Deployments beside %d unrelated ReplicaSets, pods, Services and ConfigMaps, on %d cores, at %d calls a second\n", s.deployments, s.unrelated, runtime.NumCPU(), s.kubeQPS)
	if err := b.fill(ctx); err != nil {
		return err
	}
	if options.ControllerManagerQPS = s.kubeQPS; s.native && s.behind == 0 {
		if err := cmp.Or(b.limitCalls(ctx, options), b.measureNative(ctx)); err != nil {
			return err
		}
	}
	if err := b.takeOn(ctx, options); err != nil {
		return err
	}
	if s.behind > 0 {
		return b.measureBusy(ctx)
	}
	return b.measure(ctx)
}

func (b *bench) fill(ctx context.Context) (err error) {
	if b.all, err = newDeployments(ctx, b.Harness, b.deployments, 2, rolloutPolicy); err != nil {
		return err
	}
	if b.singles, err = newDeployments(ctx, b.Harness, 5, 10, firstPodPolicy); err != nil {
		return err
	}
	if b.probe, err = newProbe(ctx, b.Harness); err != nil {
		return err
	}
	b.others, err = createUnrelated(ctx, b.Harness, b.unrelated)
	return err
}

// limitCalls restarts the controller manager with a limit, under which filling the cluster would have taken half an hour.
func (b *bench) limitCalls(ctx context.Context, options testbed.Options) error {
	if _, err := b.audit.untilQuiet(ctx); err != nil {
		return err
	}
	if err := b.RestartControllerManager(ctx, options); err != nil {
		return err
	}
	// Its queues are first come, first served, so it has caught up once a new Deployment has its pod.
	last, err := newDeployments(ctx, b.Harness, 1, 1, rolloutPolicy)
	if err != nil {
		return err
	}
	if err := last.awaitNative(ctx); err != nil {
		return err
	}
	_, err = b.audit.untilQuiet(ctx)
	return err
}

// takeOn starts the controller, and waits until it has every Deployment.
func (b *bench) takeOn(ctx context.Context, limited testbed.Options) (err error) {
	if err := b.RestartControllerManager(ctx, testbed.Options{}); err != nil {
		return err
	}
	options := b.ControllerOptions
	options.Flags = append(options.Flags, "--pprof-bind-address="+b.profile)
	if b.Controller, err = b.StartController(ctx, options); err != nil {
		return err
	}
	if err := errors.Join(b.all.awaitRest(ctx), b.singles.awaitRest(ctx), b.probe.rollToGate(ctx)); err != nil {
		return err
	}
	return b.limitCalls(ctx, limited)
}

func idle(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
