package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/analysis"
	"github.com/plimsoll-dev/plimsoll/internal/controller/lease"
	"github.com/plimsoll-dev/plimsoll/internal/controller/podwatch"
	"github.com/plimsoll-dev/plimsoll/internal/controller/view"
	"github.com/plimsoll-dev/plimsoll/internal/notify"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/metrics"
)

// name is the controller's in events, metrics and managedFields.
const name = "plimsoll"

// Run manages Deployments until ctx ends or the Lease is lost.
func Run(ctx context.Context, config *rest.Config, adapters Adapters, options Options) error {
	leases, err := lease.NewClient(config, options.renewDeadline()/2)
	if err != nil {
		return err
	}
	settings, err := managerOptions(options)
	if err != nil {
		return err
	}
	writing := rest.CopyConfig(config)
	if options.LeaderElect {
		lock, err := lease.NewLock(leases, options.LeaseNamespace, LeaseName(options.Shard), options.renewDeadline())
		if err != nil {
			return err
		}
		settings.LeaderElectionResourceLockInterface = lock
		writing.Wrap(lock.Fence)
	}
	mgr, err := manager.New(config, settings)
	if err != nil {
		return fmt.Errorf("starting the controller: %w", err)
	}
	// Any other failure to ask is for the watches to report, and to try again.
	if missing, _ := v1alpha1.MissingKinds(mgr.GetRESTMapper()); len(missing) > 0 {
		return fmt.Errorf("this cluster has no %s CRD; install the CRDs of this version with kubectl apply -f manifests/crds", strings.Join(missing, " or "))
	}
	live, err := client.NewWithWatch(writing, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), FieldOwner: name})
	if err != nil {
		return err
	}
	shards := &shards{own: statusShard(options.Shard), leases: lease.NewObserver(leases.Leases(options.LeaseNamespace))}
	if options.Shard != "" {
		shards.labels = mgr.GetCache()
		if err := runtimemetrics.Registry.Register(neededLeases{mgr.GetCache(), mgr.Elected()}); err != nil {
			return err
		}
	}
	err = errors.Join(
		register(ctx, mgr, live, adapters, shards, options),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("ping", healthz.Ping))
	if err != nil {
		return err
	}
	go spareMemory(ctx, options.PprofAddress != "0")
	return mgr.Start(ctx)
}

func managerOptions(options Options) (manager.Options, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(appsv1.AddToScheme, autoscalingv2.AddToScheme, batchv1.AddToScheme, corev1.AddToScheme,
		networkingv1.AddToScheme, policyv1.AddToScheme, v1alpha1.AddToScheme)
	return manager.Options{
		Scheme:                        scheme,
		Cache:                         view.CacheOptions(options.Namespaces),
		Metrics:                       metricsserver.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress:        options.ProbeAddress,
		PprofBindAddress:              options.PprofAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              LeaseName(options.Shard),
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &options.LeaseDuration,
		RenewDeadline:                 new(options.renewDeadline()),
		RetryPeriod:                   new(min(time.Second, options.LeaseDuration/6)),
	}, kinds.AddToScheme(scheme)
}

func register(ctx context.Context, mgr manager.Manager, live client.WithWatch, adapters Adapters, shards *shards, options Options) error {
	q := &queue{PriorityQueue: priorityqueue.New[reconcile.Request](name), cache: mgr.GetCache(), marks: newMarks()}
	q.limiter = newResizeLimiter(func(key types.NamespacedName) { q.add(key, admitted) })
	policies, err := newPolicyCaches(mgr, options, q)
	if err != nil {
		return err
	}
	pods, err := podwatch.New(ctx, mgr.GetConfig(), q.podChanged)
	if err != nil {
		return err
	}
	r := &reconciler{
		runner:  passRunner{adapters: adapters, live: live, marks: q.marks, policies: policies, shard: &shards.own, limiter: q.limiter, pods: pods},
		view:    view.New(ctx, mgr, options.Namespaces, live, adapters.Plugins.IndexKeys, q.changed),
		queue:   q,
		shards:  shards,
		tracked: map[types.NamespacedName]*tracked{},
		reporter: reporter{
			samples: analysis.NewRunner(options.Analysis, live, func(key types.NamespacedName) { q.add(key, urgent) }),
			metrics: metrics.NewCollector(),
			events:  mgr.GetEventRecorder(name),
		},
	}
	r.runner.names = checkNamesWith(live)
	freezes := &freezeWatches{names: r.runner.names, wake: func(namespace string) { q.addShifts(namespace, urgent) }}
	r.runner.freezes = freezes.read
	sent := func(key types.NamespacedName) { q.add(key, routine) }
	r.reporter.notifier = notify.New(options.Notify, options.Analysis.Gate(live), sent, func(key types.NamespacedName, destination int, cause error) {
		if shift := (&v1alpha1.Shift{}); mgr.GetCache().Get(context.Background(), key, shift) == nil {
			r.reporter.record(shift, fmt.Sprint("Notify", destination), planner.Event{Reason: v1alpha1.EventNotificationFailed, Warning: true, Message: cause.Error()})
		}
	})
	loop, err := controller.New(name, mgr, controller.Options{
		Reconciler:              r,
		MaxConcurrentReconciles: options.Workers,
		NewQueue: func(string, workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			return q.PriorityQueue
		},
	})
	if err != nil {
		return err
	}
	// The watches start only once we lead, so the cache cannot predate the last leader's writes.
	watches := source.Func(func(ctx context.Context, _ workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		var search sync.WaitGroup
		defer search.Wait()
		search.Go(func() { findMarks(ctx, live, q, options.Namespaces, routeResources(adapters)) })
		if err := watchAll(ctx, r.view, options.Shard != ""); err != nil {
			return err
		}
		freezes.start(ctx, live, options)
		return policies.start(ctx, func() { q.addShifts("", routine) })
	})
	return errors.Join(loop.Watch(watches), mgr.Add(r.reporter.samples), mgr.Add(r.reporter.notifier), runtimemetrics.Registry.Register(r.reporter.metrics))
}

// watchAll starts the watches that every pass needs. Those of the meshes, and of a namespace's Services, start on first use.
func watchAll(ctx context.Context, v *view.View, sharded bool) error {
	kinds := []client.Object{&appsv1.Deployment{}, &appsv1.ReplicaSet{}, &autoscalingv2.HorizontalPodAutoscaler{}, &v1alpha1.Shift{}, &corev1.ConfigMap{}}
	if sharded {
		kinds = append(kinds, &corev1.Namespace{})
	}
	for _, kind := range kinds {
		var failure error
		watching := func(ctx context.Context) (bool, error) {
			failure = v.Watch(ctx, kind)
			return failure == nil, nil
		}
		if wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, watching) != nil {
			return failure
		}
	}
	return nil
}
