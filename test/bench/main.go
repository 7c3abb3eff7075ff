// Command bench measures the real controller on the testbed: many rollouts at
// once, and how soon an abort or a lost pod moves a weight among them.
package main

import (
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
)

type settings struct {
	deployments, unrelated, rounds, kubeQPS int
	rest, limit                             time.Duration
	busy                                    bool
	profile                                 string
}

func main() {
	var s settings
	flag.IntVar(&s.deployments, "deployments", 200, "two-replica Deployments to roll out at once")
	flag.IntVar(&s.unrelated, "unrelated", 10_000, "ReplicaSets that have nothing to do with them")
	flag.IntVar(&s.rounds, "rounds", 1, "how many times to roll them all out")
	flag.IntVar(&s.kubeQPS, "kube-qps", 0, "API calls a second for each of Kubernetes's own controllers (default: the testbed's 1,000)")
	flag.DurationVar(&s.rest, "rest", time.Minute, "how long to rest after each round")
	flag.DurationVar(&s.limit, "limit", time.Hour, "give up after this long")
	flag.BoolVar(&s.busy, "busy", false, "time reactions during each round too, which adds their calls to its count")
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

func run(ctx context.Context, s settings) (err error) {
	cluster, err := testbed.Start(ctx, testbed.Options{CRDs: []testbed.CRDSet{testbed.SMI}, ControllerManagerQPS: s.kubeQPS})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h, err := harness.New(ctx, cluster, harness.Options{WithoutController: true, Kubelet: kubelet.Options{StartDelay: 200 * time.Millisecond}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close()) }()

	fmt.Printf("%d Deployments beside %d unrelated ReplicaSets, on %d cores\n", s.deployments, s.unrelated, runtime.NumCPU())
	all, err := newDeployments(ctx, h, s.deployments, s.unrelated)
	if err != nil {
		return err
	}
	probe, err := newProbe(ctx, h)
	if err != nil {
		return err
	}
	options := h.ControllerOptions
	options.Flags = append(options.Flags, "--pprof-bind-address="+s.profile)
	controller, err := h.StartController(ctx, options)
	if err != nil {
		return err
	}
	return measure(ctx, s, meter{controller}, all, probe)
}

func measure(ctx context.Context, s settings, m meter, all *deployments, probe *probe) error {
	if err := errors.Join(all.awaitRest(ctx, 0), probe.rollToGate(ctx)); err != nil {
		return err
	}
	fmt.Printf("\n%5s %8s %8s %12s %11s %11s %11s %11s %14s  %s\n",
		"round", "seconds", "ms each", "CPU ms each", "calls each", "MB at end", "MB at rest", "runtime's", "calls at rest", "calls each, by method")
	for round := 1; round <= s.rounds; round++ {
		if err := measureRound(ctx, s, round, m, all, probe); err != nil {
			return err
		}
	}
	quiet, err := probe.react(ctx, 0, func(done int) bool { return done < 21 })
	if err != nil {
		return err
	}
	fmt.Println("With nothing else to do:", quiet)
	return nil
}

// measureRound rolls every Deployment out once, and then lets the controller rest.
func measureRound(ctx context.Context, s settings, round int, m meter, all *deployments, probe *probe) error {
	before, err := m.read(ctx, all)
	if err != nil {
		return err
	}
	began := time.Now()
	attempt := int64(round)
	if err := all.push(ctx, round+1); err != nil {
		return err
	}
	if s.busy {
		running := all.running(attempt)
		busy, err := probe.react(ctx, time.Second, func(done int) bool { return done == 0 || 2*all.running(attempt) > len(all.apps) })
		if err != nil {
			return err
		}
		fmt.Printf("With %d rollouts under way, until half had ended: %s\n", running, busy)
	}
	if err := all.awaitRest(ctx, attempt); err != nil {
		return err
	}
	took := time.Since(began)
	after, err := m.read(ctx, all)
	if err != nil {
		return err
	}
	if err := idle(ctx, s.rest); err != nil {
		return err
	}
	rested, err := m.read(ctx, all)
	if err != nil {
		return err
	}
	each := float64(len(all.apps))
	calls := after.calls.minus(before.calls)
	fmt.Printf("%5d %8.1f %8.0f %12.1f %11.1f %11.1f %11.1f %11.1f %14.0f  %s\n", round, took.Seconds(), took.Seconds()*1000/each,
		(after.cpuSeconds-before.cpuSeconds)*1000/each, calls.total()/each, after.residentMB, rested.residentMB, rested.runtimeMB,
		rested.calls.minus(after.calls).total(), calls.per(each))
	return nil
}

func idle(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
