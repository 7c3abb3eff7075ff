package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

func (b *bench) measureNative(ctx context.Context) error {
	began := time.Now()
	if err := errors.Join(b.all.push(ctx, 2), b.all.awaitNative(ctx)); err != nil {
		return err
	}
	took := time.Since(began)
	made, err := b.audit.untilQuiet(ctx)
	fmt.Printf("\nNative rolling updates: %.1f s\n", took.Seconds())
	made.print(float64(b.deployments))
	return err
}

func (b *bench) measure(ctx context.Context) error {
	for round := 1; round <= b.rounds; round++ {
		if err := b.measureRound(ctx, round); err != nil {
			return err
		}
	}
	quiet, err := b.probe.react(ctx, 0, 21)
	if err != nil {
		return err
	}
	fmt.Println("\nWith nothing else to do:", quiet)
	first, err := timeFirstPods(ctx, b.singles)
	if err == nil {
		fmt.Println("Until a canary pod is created:", first)
	}
	return err
}

// measureRound rolls every Deployment out once, and then lets the controller rest.
func (b *bench) measureRound(ctx context.Context, round int) error {
	before, err := usageOf(ctx, b.Controller)
	if err != nil {
		return err
	}
	began := time.Now()
	if err := errors.Join(b.all.push(ctx, round+2), b.all.awaitRest(ctx)); err != nil {
		return err
	}
	took := time.Since(began)
	after, errAfter := usageOf(ctx, b.Controller)
	made, errMade := b.audit.untilQuiet(ctx)
	errRest := idle(ctx, b.rest)
	rested, errRested := usageOf(ctx, b.Controller)
	atRest, errAtRest := b.audit.next()
	if err := errors.Join(errAfter, errMade, errRest, errRested, errAtRest); err != nil {
		return err
	}
	each := float64(b.deployments)
	fmt.Printf("\nRound %d: %.1f s, which is %.0f ms and %.1f ms of CPU each; %.1f MB at the end\n",
		round, took.Seconds(), took.Seconds()*1000/each, (after.cpuSeconds-before.cpuSeconds)*1000/each, after.residentMB)
	made.print(each)
	fmt.Printf("  After %s at rest: %.0f calls, %.1f MB, of which the Go runtime holds %.1f\n", b.rest, atRest.of(ours), rested.residentMB, rested.runtimeMB)
	return nil
}

// measureBusy times reactions behind every other rollout, and behind other workloads' changes.
func (b *bench) measureBusy(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	reached := make(chan struct{})
	go func() {
		stop(b.others.delayReplicaSets(ctx, b.Client, b.behind, b.kubeQPS, sync.OnceFunc(func() { close(reached) })))
	}()
	select {
	case <-reached:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := b.all.push(ctx, 2); err != nil {
		return err
	}
	busy, err := b.probe.react(ctx, time.Second, 60)
	if err != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	fmt.Printf("\nWith %d rollouts under way and the ReplicaSet controller %s behind: %s\n", b.all.running(), b.behind, busy)
	return nil
}
